//go:build !unix

package attached

// release leaves it to Windows to drop the pages, which cost no commit charge.
func (mapped) release(_, _ int) {}
