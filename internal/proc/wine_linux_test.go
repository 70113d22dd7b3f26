package proc_test

import (
	"testing"

	"nodewheel/internal/testkit/wine"
)

func TestUnderWine(t *testing.T) { wine.GoTest(t, "./internal/proc", ".") }
