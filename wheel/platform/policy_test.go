package platform

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
)

func TestTablesAreAuditwheels(t *testing.T) {
	type policy struct {
		Name      string
		Versions  map[string]map[string][]string `json:"symbol_versions"`
		Libraries []string                       `json:"lib_whitelist"`
		Barred    map[string][]string            `json:"blacklist"`
	}
	const show = `import importlib.resources as r; print((r.files("auditwheel") / "policy/manylinux-policy.json").read_text())`
	var theirs []policy
	if err := json.Unmarshal([]byte(toolbox.Run(t, "", toolbox.Python(t, "python"), "-c", show)), &theirs); err != nil {
		t.Fatal(err)
	}
	theirs = slices.DeleteFunc(theirs, func(p policy) bool { return p.Name == "linux" })
	if len(theirs) != len(policies) {
		t.Fatalf("auditwheel has %d policies, and we have %d", len(theirs), len(policies))
	}
	newest := theirs[len(theirs)-1]
	same := func(what string, ours, want []string) {
		if !slices.Equal(slices.Sorted(slices.Values(ours)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s:\nours %v\nwant %v", what, ours, want)
		}
	}
	for i, p := range theirs {
		level := policies[i]
		same("name", []string{fmt.Sprint("manylinux_2_", level)}, []string{p.Name})
		cameLater := func(name string) bool { return systemLibraries[name] > level }
		same(p.Name+" libraries", slices.DeleteFunc(slices.Collect(maps.Keys(systemLibraries)), cameLater), p.Libraries)

		var barred, wantBarred []string
		for symbol, b := range barredImports {
			for _, library := range b.libraries {
				if b.since > level {
					barred = append(barred, library+" "+symbol)
				}
			}
		}
		for library, symbols := range p.Barred {
			for _, symbol := range symbols {
				wantBarred = append(wantBarred, library+" "+symbol)
			}
		}
		same(p.Name+" barred imports", barred, wantBarred)

		for cpu, arch := range map[string]string{target.X64: "x86_64", target.ARM64: "aarch64"} {
			if p.Versions[arch] == nil {
				continue
			}
			allowed, known := names(p.Versions[arch]), names(newest.Versions[arch])
			for _, row := range versionRows {
				known = append(known, names(map[string][]string{row.family: strings.Fields(row.versions)})...)
			}
			for _, name := range known {
				if ours := versionSince(cpu, name) <= level; ours != slices.Contains(allowed, name) {
					t.Errorf("%s_%s: we allow %s: %v", p.Name, arch, name, ours)
				}
			}
		}
	}
}

func names(families map[string][]string) (all []string) {
	for family, versions := range families {
		for _, version := range versions {
			all = append(all, family+"_"+version)
		}
	}
	return all
}
