package wheel

import (
	"slices"

	"nodewheel/exe/contents"
	"nodewheel/wheel/metadata"
)

// provenance is the record of a wheel. doubt, if not "", says why its own parts cannot be traced to the commit.
func (r Release) provenance(doubt string, ignored ...string) metadata.Provenance {
	record := metadata.Provenance{Commit: r.Commit, Clean: r.Clean}
	record.Ignored = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Ignored, ignored))))
	switch {
	case doubt != "":
		record.Untraced = doubt
	case r.Commit == "":
		record.Untraced = "it was built outside git"
	case !r.Fresh:
		record.Untraced = "it was built from a working tree"
	case len(record.Ignored) > 0:
		record.Untraced = "it was built with files that git ignores"
	}
	record.Traced = record.Untraced == ""
	return record
}

// runtimeProvenance takes in an executable's account of itself, which is nil if another tool made it.
func (r Release) runtimeProvenance(account *contents.Contents) metadata.Provenance {
	switch {
	case account == nil:
		return r.provenance("its executable comes from another tool")
	case account.Commit != r.Commit || r.Clean && !account.Clean:
		// An executable left from other sources must not pass for this commit's.
		r.Clean = false
		return r.provenance("its executable was built from other sources", account.Ignored...)
	}
	r.Fresh = r.Fresh && account.Fresh
	return r.provenance("", account.Ignored...)
}
