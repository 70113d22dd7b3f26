package metadata

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/internal/testkit/toolbox"
)

// askPython evaluates an expression of s for each input, with the library that PyPI uses. A refusal gives "!".
func askPython(t *testing.T, expression string, inputs []string) (answers []string) {
	t.Helper()
	data, _ := json.Marshal(inputs)
	dir := toolbox.Tree(t, map[string]string{"inputs.json": string(data)})
	out := toolbox.Run(t, dir, toolbox.Python(t, "python"), "-c", `
import json, trove_classifiers
from packaging import licenses, metadata, requirements, version
def answer(s):
    try:
        return str(`+expression+`)
    except (ValueError, metadata.ExceptionGroup):
        return "!"
print(json.dumps([answer(s) for s in json.load(open("inputs.json", encoding="utf-8"))]))`)
	if err := json.Unmarshal([]byte(out), &answers); err != nil {
		t.Fatal(err)
	}
	return answers
}

// sentences picks one word from each slot, many times over.
func sentences(slots ...[]string) (all []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for _, slot := range slots {
			// Early words are the valid ones, so favour them.
			text += slot[min(random.IntN(len(slot)), random.IntN(len(slot)))]
		}
		all = append(all, text)
	}
	return all
}

func agree(t *testing.T, expression string, inputs []string, ours func(string) (string, error)) {
	t.Helper()
	refused, wrong := 0, 0
	for i, want := range askPython(t, expression, inputs) {
		got, err := ours(inputs[i])
		if err != nil {
			got = "!"
			refused++
		}
		if got != want && wrong < 10 {
			wrong++
			t.Errorf("%q: got %q (%v), packaging gives %q", inputs[i], got, err, want)
		}
	}
	if refused == 0 || refused == len(inputs) {
		t.Errorf("%d of %d inputs were refused; the test needs both kinds", refused, len(inputs))
	}
}

func TestVersionsAgreeWithPackaging(t *testing.T) {
	t.Parallel()
	inputs := sentences([]string{"", "v", " V", "2!", "00!", "x"}, []string{"1.2.3", "01.00", "7", "99999999999999999999.1", "1..2"},
		[]string{"", "rc1", "-alpha.02", "B", "_preview-", "c3", "-next"}, []string{"", ".post1", "-4", "rev", "_r_2", "-"},
		[]string{"", ".dev5", "-DEV", "dev.01"}, []string{"", "+g1a2.dirty", "+Build-05", "+", " "})
	agree(t, `(v := version.Version(s)).__str__() + " " + str([v.is_devrelease, v.local is not None]).lower()`, inputs, func(s string) (string, error) {
		v, err := ParseVersion(s)
		flags, _ := json.Marshal([]bool{v.IsDevelopment(), v.IsLocal()})
		return v.String() + " " + strings.ReplaceAll(string(flags), ",", ", "), err
	})
}

func TestRequirementsAgreeWithPackaging(t *testing.T) {
	t.Parallel()
	inputs := sentences([]string{"acme", "A.b_c", " x", "-a", "a-"}, []string{"", "[cli]", " [a, b]", "[]", "[a,]", "[a b]"},
		[]string{
			"",
			">=1.0",
			" (>=1, <2)",
			"==1.2.*",
			"~=1.4",
			"===odd",
			"==1+x",
			" @ file:///a;b ",
			">=1,",
			"~=1",
			">=1.*",
			">1+x",
			"==1.0a1.*",
			"=1",
			" 1.0",
			"(>1",
			">=1 <2",
		},
		[]string{"", `; python_version < "3.12"`, `;os_name=='a' or (extra == "b" and "x" not in sys_platform)`, `; os.name in "a;b"`,
			";", `; nonsense == "1"`, `; (os_name == "a"`, `; os_name == "a" and`, `; os_name = "a"`, `; os_name == "a`, "\nName: x"})
	agree(t, `requirements.Requirement(s).name`, inputs, func(s string) (string, error) {
		r, err := ParseRequirement(s)
		return r.Name, err
	})

	var pairs []string
	for _, input := range inputs {
		if r, err := ParseRequirement(input); err == nil {
			pairs = append(pairs, input+"|"+r.String())
		}
	}
	for i, same := range askPython(t, `len({requirements.Requirement(r) for r in s.split("|")}) == 1`, pairs) {
		if same != "True" {
			t.Fatalf("writing a requirement changed its meaning: %s", pairs[i])
		}
	}
}

func TestLicensesAgreeWithPackaging(t *testing.T) {
	t.Parallel()
	id := []string{"MIT", "apache-2.0", "GPL-2.0+", "licenseref-Own.1", "(0BSD or isc)", "UNLICENSED", "(MIT", "LicenseRef-a_b", ""}
	inputs := sentences(id, []string{" OR ", " and ", " with classpath-exception-2.0 AND ", " WITH ", " ", "/"}, id)
	agree(t, `licenses.canonicalize_license_expression(s)`, append(inputs, id...), NormalizeLicense)
}

func TestClassifiersAreTheInstalledList(t *testing.T) {
	t.Parallel()
	installed := strings.Split(askPython(t, `"\n".join(trove_classifiers.sorted_classifiers)`, []string{""})[0], "\n")
	// A newer release may add some; none of ours may be unknown to it, and we may not lag far.
	for _, classifier := range classifiers() {
		if !slices.Contains(installed, classifier) &&
			!slices.Contains(askPython(t, `s in trove_classifiers.deprecated_classifiers`, []string{classifier}), "True") {
			t.Errorf("trove-classifiers lacks %q", classifier)
		}
	}
	if len(classifiers()) < len(installed)*9/10 {
		t.Errorf("classifiers.txt has %d of %d classifiers; copy the current list", len(classifiers()), len(installed))
	}
}

func TestPackagingReadsWhatWeWrite(t *testing.T) {
	t.Parallel()
	c := validCore()
	c.LicenseExpression, c.License = "", "First\n\nRequires-Dist: injected\u2028Last"
	got := askPython(t, `[(m := metadata.Metadata.from_email(s)).name, m.summary, [str(r) for r in m.requires_dist], m.description]`,
		[]string{string(c.Bytes())})
	if diff := cmp.Diff([]string{`['Acme.SDK', 'Größe ✓', ['httpx>=1'], '# Title\n\nName: not a header\n']`}, got); diff != "" {
		t.Error(diff)
	}
}
