package nodedist

import "nodewheel/exe/npm"

// Npm goes with Node wherever nodewheel ships one, since npm's packages of Node have none. It is of the major version
// that comes with the default Node, and runs on every Node that nodewheel can ship.
var Npm = npm.Release{
	Name: "npm", Version: "11.21.3",
	Integrity: "sha512-5Cf+jE+XctbhH/zjOOqXC+ity7eec/Tkk4Ql38tf6w+1htp2wYPHmE4c1R1Es3DY227Ac14+SLrlYJwkBicbTg==",
}
