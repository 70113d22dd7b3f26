package jsimports

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// A token is a word, a literal or a sign of JavaScript. A string's text has its quotes, so it never equals a word.
type token struct {
	kind js.TokenType
	text []byte
	// callee is, for a ")", what stood before its "(".
	callee []byte
	// ends says that an expression may end here, so that a slash after it divides and starts no regular expression.
	ends bool
}

func (t token) is(text string) bool { return string(t.text) == text }

func (t token) isString() bool { return t.kind == js.StringToken || t.kind == js.TemplateToken }

// tokens steps through code, past its comments and spaces. A lexer is enough to find imports, and unlike a parser it
// reads TypeScript and syntax newer than itself, in constant memory.
type tokens struct {
	token
	previous token
	done     bool

	lexer   *js.Lexer
	callees [][]byte // one for each open "("
	errors  int
}

// maxErrors gives up on a file that is not code. The lexer works out each error's line, at the cost of a whole pass.
const maxErrors = 100

func readTokens(code []byte) *tokens {
	code = bytes.TrimPrefix(code, []byte("\ufeff"))
	if bytes.HasPrefix(code, []byte("#!")) {
		_, code, _ = bytes.Cut(code, []byte("\n"))
	}
	// Node replaces what is not UTF-8, where the lexer would swallow the next bytes with it. The line break keeps the
	// lexer from running past the end of code that stops at a "#".
	code = append(bytes.ToValidUTF8(code, []byte("\ufffd")), '\n')
	t := &tokens{lexer: js.NewLexer(parse.NewInputBytes(code))}
	t.next()
	return t
}

func (t *tokens) next() {
	t.previous, t.token = t.token, token{}
	for !t.done {
		kind, text := t.lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && !t.previous.ends {
			kind, text = t.lexer.RegExp()
		}
		switch kind {
		case js.ErrorToken:
			t.errors++
			t.done = errors.Is(t.lexer.Err(), io.EOF) || t.errors > maxErrors
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
		default:
			t.kind, t.text = kind, text
			t.matchParenthesis()
			t.ends = t.mayEndExpression()
			return
		}
	}
}

// accept steps past the token if it has this text.
func (t *tokens) accept(text string) bool {
	found := t.is(text)
	if found {
		t.next()
	}
	return found
}

func (t *tokens) matchParenthesis() {
	last := len(t.callees) - 1
	if t.is(")") && last >= 0 {
		t.callee, t.callees = t.callees[last], t.callees[:last]
	} else if t.is("(") {
		t.callees = append(t.callees, t.previous.text)
	}
}

// mayEndExpression takes a "}" for the end of a block, since nobody divides an object or a function.
func (t *tokens) mayEndExpression() bool {
	switch t.kind {
	case js.CloseParenToken:
		switch string(t.callee) {
		case "if", "while", "for", "await", "with":
			return false
		}
		return true
	case js.IncrToken, js.DecrToken, js.NotToken: // TypeScript's ! can follow a value, too.
		return t.previous.ends
	case js.StringToken, js.TemplateToken, js.TemplateEndToken, js.RegExpToken, js.CloseBracketToken,
		js.PrivateIdentifierToken, js.ThisToken, js.NullToken, js.TrueToken, js.FalseToken:
		return true
	}
	isProperty := js.IsIdentifierName(t.kind) && (t.previous.is(".") || t.previous.is("?."))
	return isProperty || js.IsIdentifier(t.kind) || js.IsNumeric(t.kind)
}

var escapes = regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\u\{[[:xdigit:]]+\}|\\x[[:xdigit:]]{2}|\\\r\n|\\.`)

// value is the text that a string token stands for.
func (t token) value() string {
	return escapes.ReplaceAllStringFunc(string(t.text[1:max(1, len(t.text)-1)]), func(escape string) (text string) {
		if json.Unmarshal([]byte(`"`+escape+`"`), &text) == nil { // JSON shares most escapes, and joins surrogates.
			return text
		}
		if code, err := strconv.ParseUint(strings.Trim(escape[2:], "{}"), 16, 21); err == nil {
			return string(rune(code))
		}
		return strings.Trim(escape[1:], "\r\n") // An escaped line break stands for nothing.
	})
}
