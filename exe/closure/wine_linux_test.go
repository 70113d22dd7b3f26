package closure_test

import (
	"testing"

	"nodewheel/internal/testkit/wine"
)

// These meet backslashes and drive letters there. The others need git or links, which Wine lacks.
func TestUnderWine(t *testing.T) {
	wine.GoTest(t, "./exe/closure", "^Test(WindowsBinaries|Engines|PatchPackage|CredentialsStayOut|PasswordsInManifests|Paths)$")
}
