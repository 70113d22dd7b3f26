package locator

import (
	"encoding/json"
	"path"
	"slices"

	"nodewheel/exe/payload"
	"nodewheel/wheel/archive"
)

// The node carrier is the app as plain files, for the developer's own Node.
const (
	CarrierFolder = "node" // in runtime/

	// These are in the carrier. The record marks the folder as ours, and the starter, which comes last, as ready.
	CarrierRecord  = ".nodewheel-carrier.json"
	CarrierStarter = ".nodewheel/" + startModule + ".py"
)

// CarrierFiles start the carrier as a thin wheel is started. They are named by their place in it.
func CarrierFiles(launch payload.Launch) []archive.File {
	// A team's own locator may read the first command from the record.
	first := launch.Commands[0]
	flags := slices.Concat([]string{}, launch.NodeFlags, first.NodeFlags)
	for i, flag := range flags {
		flags[i] = withMark(flag, appMark)
	}
	record, _ := json.Marshal(struct { // strings cannot fail
		Entry     string   `json:"entry"`
		NodeFlags []string `json:"node_flags,omitempty"`
	}{entryInApp(first), flags})

	list := []archive.File{{Name: CarrierRecord, Data: record}}
	for _, f := range starter(launch, plainPlace{app: ".."}) {
		list = append(list, archive.File{Name: path.Join(path.Dir(CarrierStarter), f.Name), Data: f.Data})
	}
	return list
}
