package shebang

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	_ "nodewheel/internal/testkit/cleanenv"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Line{
		"console.log('#!')":              {},
		"#!\nnode":                       {},
		"#!/bin/sh -e\nnode":             {Program: "sh", Args: []string{"-e"}},
		"#! /usr/bin/node\r\n":           {Program: "node"},
		"\ufeff#!/usr/bin/env node":      {Program: "node", OnPath: true},
		"#!/usr/bin/env node\r\n":        {Program: "node", OnPath: true, Garbled: true},
		"#!/usr/bin/env node --harmony":  {Program: "node", OnPath: true, Garbled: true, Args: []string{"--harmony"}},
		"#!/usr/bin/env ts-node":         {Program: "ts-node", OnPath: true},
		"#!/usr/bin/env /opt/bin/nodejs": {Program: "nodejs"},
		"#!/usr/bin/env -S A=1 node --title=b": {
			Program: "node", OnPath: true, Settings: []string{"A=1"}, Args: []string{"--title=b"},
		},
	} {
		if diff := cmp.Diff(want, Parse(text), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}
