package toolbox

import "runtime"

// CountAllocations returns a function that tells how many bytes the program has allocated since this call.
func CountAllocations() func() uint64 {
	total := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.TotalAlloc
	}
	before := total()
	return func() uint64 { return total() - before }
}
