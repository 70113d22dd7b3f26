package jsimports

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tdewolff/parse/v2/js"
)

// ArgvParsers are packages that can be handed all of process.argv, and take only a name from process.argv[1].
var ArgvParsers = []string{"yargs", "commander", "@commander-js/extra-typings", "cac", "sade", "meow", "clipanion"}

// yargsMethods end the chains whose .argv is the parsed options.
var yargsMethods = strings.Fields(
	`yargs alias command demandCommand epilog example help option options scriptName strict usage version wrap`)

var argvWord = regexp.MustCompile(`\bargv\b`)

// IgnoresScriptPath reports whether code is known to do the same whether process.argv[1] is a script's real path or a
// link to it. It knows the harmless uses of anything named argv, and takes every other use for a harmful one.
func IgnoresScriptPath(code []byte) bool {
	if !bytes.Contains(code, []byte("argv")) {
		return true
	}
	r := &argvReader{tokens: readTokens(code)}
	r.importsParser = sync.OnceValue(func() bool { return importsParser(code) })
	// A variable named argv is judged only if it may have been bound by that name, as in `import { argv }`.
	// One that was bound otherwise came from a use that is judged itself, so only its item 1 raises a doubt.
	var mayBeBound, misusesVariable bool
	for !r.done {
		if !r.is("argv") {
			// Text can name the property, or be code for eval.
			isText := r.isString() || r.kind == js.TemplateStartToken || r.continuesTemplate()
			if isText && argvWord.Match(r.text) {
				return false
			}
			r.advance()
			continue
		}
		before := r.previous
		isProperty := before.is(".") || before.is("?.")
		isListed := before.is("{") || before.is(",")
		lead := r.lead
		r.advance()
		switch {
		case isProperty:
			if !r.isHarmless(lead) {
				return false
			}
		case r.is("as") || isListed && r.is(":"):
			return false // It goes on under another name.
		case isListed && (r.is(",") || r.is("}")):
			misusesVariable = misusesVariable || mayBeBound // Only the first can be the binding.
			mayBeBound = true
		default:
			mayBeBound = mayBeBound || isListed && r.is("=")
			r.index = -1
			harmless := r.isHarmless(lead)
			if !harmless && r.index == 1 {
				return false
			}
			misusesVariable = misusesVariable || !harmless
		}
	}
	wasUnderstood := r.errors <= 1 // The end of the code counts as one error.
	isMisused := mayBeBound && misusesVariable
	return wasUnderstood && !isMisused
}

type argvReader struct {
	*tokens
	importsParser func() bool // It costs a pass over the code, so its answer is kept.

	index int   // of the last item of argv that the code was seen to take, or -1
	lead  token // what stands before the dotted name that the reader is in, such as the "(" of f(process.argv)
}

func (r *argvReader) advance() {
	isInName := r.is(".") || r.is("?.") || js.IsIdentifierName(r.kind)
	if !isInName {
		r.lead = r.token
	}
	r.next()
}

// take steps past the token if it has one of these texts.
func (r *argvReader) take(texts ...string) bool {
	found := slices.Contains(texts, string(r.text))
	if found {
		r.advance()
	}
	return found
}

// takeNumber returns -1 if the token is no whole number.
func (r *argvReader) takeNumber() int {
	number, err := strconv.Atoi(string(r.text))
	if err != nil {
		return -1
	}
	r.advance()
	return number
}

// isHarmless judges the use that follows argv.
func (r *argvReader) isHarmless(lead token) bool {
	if lead.is(")") && slices.Contains(yargsMethods, string(lead.callee)) {
		return r.importsParser()
	}
	dotted := r.take(".", "?.")
	switch {
	case r.take("["):
		return r.isHarmlessItem(lead, "]")
	case !dotted:
		return r.isArgumentOf(lead, "hideBin", "parse", "parseAsync") && r.importsParser()
	case r.take("length", "push"):
		return true
	case r.take("at"):
		return r.take("(") && r.isHarmlessItem(lead, ")")
	case r.take("slice", "splice"):
		return r.take("(") && r.takeNumber() >= 2 && r.take(")", ",") // The script's path is item 1.
	case r.take("includes", "indexOf"):
		return r.take("(") && r.kind == js.StringToken && strings.HasPrefix(r.value(), "-") // It looks for a flag.
	}
	return false
}

// isHarmlessItem judges an index. The script's path may be resolved, or have its name printed.
func (r *argvReader) isHarmlessItem(lead token, end string) bool {
	r.index = r.takeNumber()
	if r.index < 0 || !r.take(end) {
		return false
	}
	if r.index != 1 || r.isArgumentOf(lead, "realpath", "realpathSync") {
		return true
	}
	if !r.isArgumentOf(lead, "basename") || len(r.callees) == 0 {
		return false
	}
	isPrinted := slices.Contains([]string{"log", "error", "warn", "info"}, string(r.callees[len(r.callees)-1]))
	r.advance()
	endsValue := r.is(")") || r.is(",") || r.continuesTemplate()
	return isPrinted && endsValue
}

// isArgumentOf reports whether what was just read is the only argument of one of these functions.
func (r *argvReader) isArgumentOf(lead token, functions ...string) bool {
	return lead.is("(") && r.is(")") && slices.Contains(functions, string(r.callee))
}

func importsParser(code []byte) bool {
	isParser := func(spec string) bool { return slices.Contains(ArgvParsers, PackageOf(spec)) }
	return slices.ContainsFunc(Specifiers(code), isParser)
}

func (t token) continuesTemplate() bool {
	return t.kind == js.TemplateMiddleToken || t.kind == js.TemplateEndToken
}
