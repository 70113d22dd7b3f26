package files

import (
	"os"
	"path/filepath"
	"sync"
)

// RemoveScratch removes a large folder that nodewheel made, as far as it can. It works on several of its folders at
// once, since most of that time is spent waiting for the file system.
func RemoveScratch(dir string) {
	const helpers = 8
	removeWith(make(chan struct{}, helpers), dir)
}

func removeWith(busy chan struct{}, dir string) {
	var below sync.WaitGroup
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() { // A link to a folder is not one.
			continue
		}
		folder := filepath.Join(dir, entry.Name())
		select {
		case busy <- struct{}{}:
			below.Go(func() {
				removeWith(busy, folder)
				<-busy
			})
		default:
			removeWith(busy, folder)
		}
	}
	below.Wait()
	os.RemoveAll(dir)
}
