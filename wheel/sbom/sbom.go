// Package sbom describes what is inside one of our executables or thin wheels: a CycloneDX bill of materials,
// and the licence texts that must travel with it.
package sbom

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"nodewheel/exe/contents"
	"nodewheel/wheel/metadata"
)

// A Subject is the wheel that a bill describes.
type Subject struct {
	Name, Version string
	Generator     string    // a name, a space and a version
	Time          time.Time // left out when it is zero
}

// File is the bill's path in a wheel's .dist-info.
const File = "sboms/nodewheel.cdx.json"

const nodeRef = "node"

// CycloneDX returns the bill as JSON. It has no serial number, so that the same executable gives the same bytes.
func CycloneDX(subject Subject, c *contents.Contents) ([]byte, error) {
	var components []cdx.Component
	var direct []string
	// A thin wheel's Node is a requirement, which its metadata names.
	if c.HoldsNode() {
		components, direct = []cdx.Component{{
			BOMRef: nodeRef, Type: cdx.ComponentTypePlatform, Name: "node", Version: c.Node,
			PackageURL: purl("generic", "node", c.Node), CPE: "cpe:2.3:a:nodejs:node.js:" + c.Node + ":*:*:*:*:*:*:*",
			Licenses: licenses("MIT"), Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: c.NodeSHA256}},
		}}, []string{nodeRef}
	}
	if c.NodeWheel != "" {
		origin := cdx.Component{
			Type: cdx.ComponentTypeLibrary, Name: c.NodeWheel, Version: c.Node, PackageURL: purl("pypi", c.NodeWheel, c.Node),
		}
		components[0].Pedigree = &cdx.Pedigree{Ancestors: &[]cdx.Component{origin}}
	}
	for _, library := range c.NodeLibraries {
		component := libraryComponent(library)
		components, direct = append(components, component), append(direct, component.BOMRef)
	}
	for _, m := range c.Launcher {
		component := goComponent(m)
		components, direct = append(components, component), append(direct, component.BOMRef)
	}
	var graph []cdx.Dependency
	for _, p := range c.Packages {
		components = append(components, npmComponent(p))
		needs := slices.Compact(slices.Sorted(slices.Values(p.Dependencies)))
		graph = append(graph, cdx.Dependency{Ref: p.Path, Dependencies: &needs})
		if p.Path == c.AppDir {
			direct = append(direct, p.Path)
		}
	}
	return encode(subject, components, direct, graph)
}

// Packages reads back the names, versions and folders in a thin wheel's bill.
func Packages(bill []byte) (packages []contents.Package, err error) {
	var bom cdx.BOM
	err = cdx.NewBOMDecoder(bytes.NewReader(bill), cdx.BOMFileFormatJSON).Decode(&bom)
	if err != nil || bom.Components == nil {
		return nil, err
	}
	for _, c := range *bom.Components {
		packages = append(packages, contents.Package{Name: c.Name, Version: c.Version, Path: c.BOMRef})
	}
	return packages, nil
}

// Opaque is the bill for an executable that another tool built, of which only the hash is known.
func Opaque(subject Subject, name string, executable io.Reader) ([]byte, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, executable); err != nil {
		return nil, err
	}
	hash := cdx.Hash{Algorithm: cdx.HashAlgoSHA256, Value: hex.EncodeToString(sum.Sum(nil))}
	component := cdx.Component{BOMRef: name, Type: cdx.ComponentTypeApplication, Name: name, Hashes: &[]cdx.Hash{hash}}
	return encode(subject, []cdx.Component{component}, []string{name}, nil)
}

// encode writes a bill in which the wheel depends on the components that direct names.
func encode(subject Subject, components []cdx.Component, direct []string, graph []cdx.Dependency) ([]byte, error) {
	wheel := purl("pypi", metadata.NormalizeName(subject.Name), subject.Version)
	graph = slices.Insert(graph, 0, cdx.Dependency{Ref: wheel, Dependencies: &direct})
	tool, toolVersion, _ := strings.Cut(subject.Generator, " ")
	bom := cdx.NewBOM()
	bom.Components, bom.Dependencies = &components, &graph
	bom.Metadata = &cdx.Metadata{
		Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{
			{Type: cdx.ComponentTypeApplication, Name: tool, Version: toolVersion},
		}},
		Component: &cdx.Component{
			BOMRef: wheel, PackageURL: wheel, Type: cdx.ComponentTypeApplication,
			Name: subject.Name, Version: subject.Version,
		},
	}
	if !subject.Time.IsZero() {
		bom.Metadata.Timestamp = subject.Time.UTC().Format(time.RFC3339)
	}
	var out bytes.Buffer
	encoder := cdx.NewBOMEncoder(&out, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false)
	err := encoder.EncodeVersion(bom, cdx.SpecVersion1_6)
	return out.Bytes(), err
}

func libraryComponent(l contents.Library) cdx.Component {
	return cdx.Component{
		BOMRef: nodeRef + "/" + l.Name, Type: cdx.ComponentTypeLibrary, Name: l.Name, Version: l.Version,
		Licenses: licenses(l.License), Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: l.SHA256}},
	}
}

func goComponent(m contents.Module) cdx.Component {
	component := cdx.Component{
		BOMRef: "launcher/" + m.Name, Type: cdx.ComponentTypeLibrary,
		Name: m.Name, Version: m.Version, Licenses: licenses(m.License),
	}
	switch {
	case m.Name == "std": // vulnerability databases know it by this name
		component.PackageURL = purl("golang", "stdlib", strings.TrimPrefix(m.Version, "go"))
	case m.Version != "":
		component.PackageURL = purl("golang", m.Name, m.Version)
	}
	return component
}

func npmComponent(p contents.Package) cdx.Component {
	component := cdx.Component{
		BOMRef: p.Path, Type: cdx.ComponentTypeLibrary, Name: p.Name, Version: p.Version,
		Licenses: licenses(p.License), Hashes: hashes(p.Integrity),
	}
	if p.Name == "" {
		component.Name = p.Path
	}
	// The registry's package of the same name may be a stranger's.
	if !p.Own && p.Name != "" {
		component.PackageURL = purl("npm", p.Name, p.Version)
	}
	return component
}

func purl(kind, name, version string) string {
	namespace, name := path.Split(name)
	return packageurl.NewPackageURL(kind, strings.TrimSuffix(namespace, "/"), name, version, nil, "").ToString()
}

func licenses(declared string) *cdx.Licenses {
	if declared == "" {
		return nil
	}
	if expression, err := metadata.NormalizeLicense(declared); err == nil {
		return &cdx.Licenses{{Expression: expression}}
	}
	return &cdx.Licenses{{License: &cdx.License{Name: declared}}}
}

var algorithms = map[string]cdx.HashAlgorithm{
	"sha1": cdx.HashAlgoSHA1, "sha256": cdx.HashAlgoSHA256, "sha384": cdx.HashAlgoSHA384, "sha512": cdx.HashAlgoSHA512,
}

// hashes reads a lock file's integrity value, which is of the package's tarball.
func hashes(integrity string) *[]cdx.Hash {
	var list []cdx.Hash
	for entry := range strings.FieldsSeq(integrity) {
		algorithm, encoded, _ := strings.Cut(entry, "-")
		sum, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil && algorithms[algorithm] != "" {
			list = append(list, cdx.Hash{Algorithm: algorithms[algorithm], Value: hex.EncodeToString(sum)})
		}
	}
	if list == nil {
		return nil
	}
	return &list
}
