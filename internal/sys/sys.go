// Package sys holds what differs between the systems that nodewheel and its launcher run on, by
// build tag. The launcher imports it, so it imports little: every import costs each start some time.
package sys
