package payload

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// maxWorkers bounds the frames in memory at once.
const maxWorkers = 6

func workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// A workspace is the memory for one frame, which is large and so kept from frame to frame.
type workspace struct{ packed, raw []byte }

// Every payload that is being read or written shares these, so memory grows with the cores and not with the targets.
var workspaces = sync.OnceValue(func() chan *workspace {
	debug.SetGCPercent(20) // From here on the heap is mostly frames. Collecting it is cheap, and letting it double is not.
	free := make(chan *workspace, workers())
	for range cap(free) {
		free <- &workspace{packed: make([]byte, 0, pieceSize/2), raw: make([]byte, 0, pieceSize+slack)}
	}
	return free
})

// withWorkspace waits for a free one. work must not ask for a second.
func withWorkspace(work func(*workspace) error) error {
	w := <-workspaces()
	defer func() { workspaces() <- w }()
	return work(w)
}
