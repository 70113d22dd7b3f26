package shebang_test

import (
	"reflect"
	"strings"
	"testing"

	"nodewheel/internal/shebang"
)

func FuzzParse(f *testing.F) {
	f.Add("#!/bin/sh\nexit")
	f.Add("#!/usr/bin/env -S A=1 node --expose-gc\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.TrimLeft(text, "\ufeff")
		line := shebang.Parse(text)
		first, _, _ := strings.Cut(text, "\n")
		if line.IsScript() && !strings.HasPrefix(first, "#!") || !strings.Contains(first, line.Program) {
			t.Fatalf("%q starts %+v", first, line)
		}
		// A CR changes only whether Linux can run the line.
		fromWindows := shebang.Parse("\ufeff" + first + "\r\n#!other")
		fromWindows.Garbled = line.Garbled
		if !reflect.DeepEqual(line, fromWindows) {
			t.Fatalf("read %+v, but with a BOM and CRLF %+v", line, fromWindows)
		}
	})
}
