package proc_test

import (
	"testing"

	"nodewheel/testdata/toolbox/wine"
)

func TestUnderWine(t *testing.T) { wine.GoTest(t, "./internal/proc", ".") }
