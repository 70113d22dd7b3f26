package release_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strconv"
	"strings"
)

// contexts are what GitHub's expressions can read, by dotted name. What is not set is empty, as on GitHub.
type contexts map[string]string

var (
	embedded = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)
	operand  = regexp.MustCompile(`'[^']*'|[A-Za-z][\w.*-]*\(?`)
)

func (c contexts) expand(text string) string {
	return embedded.ReplaceAllStringFunc(text, func(found string) string { return c.evaluate(found[4 : len(found)-3]) })
}

// holds judges a job's or a step's condition.
func (c contexts) holds(condition string) bool {
	return condition == "" || isTruthy(c.evaluate(embedded.ReplaceAllString(condition, "$1")))
}

func isTruthy(value string) bool { return value != "" && value != "false" }

// evaluate has Go parse the expression, once each name and string in it has become a Go string.
func (c contexts) evaluate(expression string) string {
	tree, err := parser.ParseExpr(operand.ReplaceAllStringFunc(expression, func(word string) string {
		switch {
		case strings.HasSuffix(word, "("):
			return word
		case word[0] == '\'':
			return strconv.Quote(strings.Trim(word, "'"))
		}
		return strconv.Quote(c[word])
	}))
	if err != nil {
		panic(fmt.Sprint(expression, ": ", err))
	}
	return valueOf(tree)
}

func valueOf(node ast.Expr) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(node.Value); err == nil {
			return text
		}
		return node.Value
	case *ast.ParenExpr:
		return valueOf(node.X)
	case *ast.UnaryExpr:
		return strconv.FormatBool(!isTruthy(valueOf(node.X)))
	case *ast.BinaryExpr:
		left, right := valueOf(node.X), valueOf(node.Y)
		switch {
		case node.Op == token.EQL || node.Op == token.NEQ:
			return strconv.FormatBool((left == right) == (node.Op == token.EQL))
		case isTruthy(left) == (node.Op == token.LAND):
			return right
		}
		return left
	case *ast.CallExpr:
		switch fmt.Sprint(node.Fun) {
		case "fromJSON":
			return valueOf(node.Args[0])
		case "contains":
			return strconv.FormatBool(strings.Contains(valueOf(node.Args[0]), valueOf(node.Args[1])))
		case "cancelled":
			return "false"
		}
	}
	panic(fmt.Sprintf("cannot evaluate %#v", node))
}
