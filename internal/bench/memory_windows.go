package bench

import "os"

// peakMemory is not known here, so the tables leave it out.
func peakMemory(*os.ProcessState) float64 { return 0 }
