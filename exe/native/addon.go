package native

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// addonSymbols records the ways in which a library offers itself to Node.
type addonSymbols struct {
	nodeAPI   bool // exports Node-API's entry point, which every Node accepts
	version   int  // exports node_register_module_vN
	registers bool // hands a static struct to node_module_register when loaded
}

func (a *addonSymbols) note(symbol string, defined bool) {
	if !defined {
		a.registers = a.registers || symbol == "node_module_register"
	} else if version, ok := strings.CutPrefix(symbol, "node_register_module_v"); ok {
		a.version, _ = strconv.Atoi(version)
	} else if symbol == "napi_register_module_v1" {
		a.nodeAPI = true
	}
}

func (a addonSymbols) abi(searchData func() int) int {
	switch {
	case a.nodeAPI:
		return 0
	case a.version == 0 && a.registers:
		return searchData()
	}
	return a.version
}

// findModuleStruct returns nm_version from the `struct node_module` (node.h) in 64-bit data, or 0.
// The struct has no symbol once stripped, so it is known by which of its fields are set.
func findModuleStruct(data []byte, relocated func(offset int) bool) int {
	const (
		dsoHandle, filename, register, contextRegister, moduleName, private, link = 8, 16, 24, 32, 40, 48, 56
		size, oldestABI, farFutureABI                                             = 64, 14, 400
	)
	for at := 0; at+size <= len(data); at += 8 {
		// This takes in nm_flags too, which is zero in addons.
		version := binary.LittleEndian.Uint64(data[at:])
		if version < oldestABI || version > farFutureABI {
			continue
		}
		set := func(field int) bool { return binary.LittleEndian.Uint64(data[at+field:]) != 0 || relocated(at+field) }
		declared := set(filename) && set(moduleName) && set(register) != set(contextRegister)
		filledByNode := set(dsoHandle) || set(private) || set(link)
		if declared && !filledByNode && !relocated(at) {
			return int(version)
		}
	}
	return 0
}
