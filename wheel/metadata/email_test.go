package metadata

import "testing"

func TestAddressesThatPyPITakes(t *testing.T) {
	for address, taken := range map[string]bool{
		"ann+sdk@mail.example.com": true, "Ann <ann@EXAMPLE.org>": true, "ann@bücher.example": true, "1+a@1.example.com": true,
		"ann@Anns-MacBook-Pro.local": false, "ann@build_01.example.com": false, "ann@192.168.1.20": false,
		"ann@[192.168.1.20]": false, "ann@laptop": false, "ann@-a.example.com": false, "a@example.invalid": false,
		"a..b@example.com": false, "ann@example.com, bob@host.test": false,
	} {
		if err := checkAddresses(address); (err == nil) != taken {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
