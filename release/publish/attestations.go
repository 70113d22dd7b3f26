package publish

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/textfile"
)

// withAttestations adds to each wheel the PEP 740 attestations that lie beside it, as WHEEL.KIND.attestation.
func withAttestations(wheels []Wheel) ([]Wheel, error) {
	wheels = slices.Clone(wheels)
	for i, wheel := range wheels {
		dir := filepath.Dir(wheel.Path)
		items, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		var found []string
		for _, item := range items {
			kind, isOurs := strings.CutPrefix(item.Name(), wheel.name()+".")
			if !isOurs || !strings.HasSuffix(kind, ".attestation") {
				continue
			}
			text, err := readAttestation(filepath.Join(dir, item.Name()), wheel)
			if err != nil {
				return nil, err
			}
			found = append(found, text)
		}
		if len(found) > 0 {
			wheels[i].attestations = "[" + strings.Join(found, ",") + "]"
		}
	}
	return wheels, nil
}

// readAttestation leaves the signature to the index. It catches a file left from another build, which the index
// would refuse only when part of the release is already out.
func readAttestation(path string, wheel Wheel) (string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return "", err
	}
	var attestation struct{ Envelope struct{ Statement []byte } }
	var statement struct {
		Subject []struct{ Digest struct{ SHA256 string } }
	}
	parsed := json.Unmarshal(text, &attestation) == nil &&
		json.Unmarshal(attestation.Envelope.Statement, &statement) == nil
	if !parsed || len(statement.Subject) != 1 {
		return "", fmt.Errorf("%s is not a PEP 740 attestation; delete it, and sign the wheel again", path)
	}
	if statement.Subject[0].Digest.SHA256 != wheel.SHA256 {
		return "", fmt.Errorf("%s attests another build of that wheel; delete it, and sign the wheel again", path)
	}
	return string(text), nil
}
