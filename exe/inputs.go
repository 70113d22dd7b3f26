package exe

import (
	"os"

	"nodewheel/exe/closure"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

var codeOf = map[string]payload.Code{target.X64: payload.X64Code, target.ARM64: payload.ARM64Code}

func appInput(f closure.File, p target.Platform) payload.Input {
	switch {
	case f.Dir:
		return payload.Input{Path: inPayload(f.Path), Kind: payload.Dir}
	case f.Link != "":
		return payload.Input{Path: inPayload(f.Path), Kind: payload.Link, Link: f.Link}
	}
	in := payload.Input{Path: inPayload(f.Path), Source: f.Source, Data: []byte(f.Text), Size: f.Size}
	if f.Executable {
		in.Kind = payload.Executable
	}
	if f.PerTarget {
		in.Lane, in.Code = payload.PerTarget, codeOf[p.Arch]
	}
	return in
}

// fileInput gives an input the size of its source.
func fileInput(in payload.Input) (payload.Input, error) {
	info, err := os.Stat(in.Source)
	if err == nil {
		in.Size = info.Size()
	}
	return in, err
}

func textInput(name string, kind payload.Kind, text string) payload.Input {
	return payload.Input{Path: name, Kind: kind, Data: []byte(text), Size: int64(len(text))}
}
