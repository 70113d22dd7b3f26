package jsimports_test

import (
	"testing"

	"nodewheel/exe/jsimports"
	_ "nodewheel/internal/testkit/cleanenv"
)

func TestSpecifiers(t *testing.T) {
	// Each imports "a" and nothing else.
	for _, code := range []string{
		`require("a")`, `require ( 'a' , )`, "require(`a`)", `require(/* x */ "a" /* y */)`, "require(\n// x\n'a')", `require(("a"))`,
		`require("\x61")`, `require("\u0061")`, `require("\u{61}")`, `require("\a")`, "require('a\\\n')", `require("" + ("a"))`,
		`require?.("a")`, `require.resolve("a", {paths: []})`, `module.require("a")`, `__require("a")`, `require$1("a")`,
		`import "a"`, `import"a"`, `import x, {y} from"a"`, `import * as x from /* c */ 'a' with {type: "json"}`, `export * from "a"`,
		`import(/* webpackIgnore: true */ "a")`, `import("a", {with: {type: "json"}})`, `import.meta.resolve("a")`, `import("a" as string)`,
		`import x = require("a")`, `import type from "a"`, `import {type T} from "a"`, "export type T = 1\nimport x from 'a'",
		`const load = createRequire(import.meta.url); load("a")`, `module.createRequire(f(1))("a")`, `r = (0, m.createRequire)(u); r.resolve("a")`,
		"#!/usr/bin/env node --it's\nrequire('a')", "\ufeffrequire('a')", "`${require('a')} require('b')`", "`${{a: `}`}.a}`; require('a')",
		`x = /["']/; require("a")`, `if (x) /'/.test(y); require("a")`, `x = (1) / 2; require("a") / 3`, `x++ / 2; require("a") / 3`,
		`x.return / 2; require("a") / 3`, `x! / 2; require("a") / 3`, `function f() {} /require("b")/; require("a")`, `return /[/]"/, require("a")`,
		`@sealed class A {} require("a")`, `require(require.resolve("a"))`,
		`require("a") // require("b")`, `require("a") /* require("b") */`, "/*\nimport 'b'\n*/ require('a')", `x = 'require("b")'; require("a")`,
		`import type {T} from "b"; export type * from "c"; let x: typeof import("d"); import "a"`,
		`require("b" + x); require(x + "b"); unrequire("b"); x.import("b"); Array.from("b"); require(""); require("a")`, "require(`b${x}`); require('a')",
	} {
		if got := jsimports.Specifiers([]byte(code)); len(got) != 1 || got[0] != "a" {
			t.Errorf("%s: got %q", code, got)
		}
	}
	if got := jsimports.Specifiers([]byte(`require("\ud83d\ude00\xe9\/")`)); got[0] != "😀é/" {
		t.Errorf("got %q", got)
	}
}
