package ci

import (
	"os"
	"path/filepath"
	"testing"
)

func detect(vars map[string]string) Environment {
	return Detect(func(name string) string { return vars[name] })
}

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		vars map[string]string
		want Environment
	}{
		"no CI":       {nil, Environment{}},
		"GitHub tag":  {map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_REF": "refs/tags/py/v1.2.3"}, Environment{GitHub: true, Tag: "py/v1.2.3"}},
		"by ref type": {map[string]string{"GITHUB_REF_TYPE": "tag", "GITHUB_REF_NAME": "v1.0.0"}, Environment{Tag: "v1.0.0"}},
		"GitHub branch": {
			map[string]string{
				"GITHUB_ACTIONS":  "true",
				"GITHUB_REF":      "refs/heads/python-v1.2.3",
				"GITHUB_REF_TYPE": "branch",
				"GITHUB_REF_NAME": "python-v1.2.3",
			},
			Environment{GitHub: true},
		},
		"GitLab tag":    {map[string]string{"GITLAB_CI": "true", "CI_COMMIT_TAG": "python-v1.2.3"}, Environment{GitLab: true, Tag: "python-v1.2.3"}},
		"GitLab branch": {map[string]string{"GITLAB_CI": "true", "CI_COMMIT_REF_NAME": "python-v1.2.3"}, Environment{GitLab: true}},
	} {
		if got := detect(c.vars); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestReportedTextStaysText(t *testing.T) {
	output, summary := filepath.Join(t.TempDir(), "output"), filepath.Join(t.TempDir(), "summary")
	job := detect(map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary})
	for _, err := range []error{
		job.WriteOutputs(map[string]string{"version": "1.2.3"}),
		job.WriteOutputs(map[string]string{"tag": ""}),
		job.WriteSummary("acme <b>", []string{"file", "size"}, [][]string{{"a_b|c\n[x](y)", "1 MB"}}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		output:  "version=1.2.3\ntag=\n",
		summary: "### acme \\<b\\>\n\n| file | size |\n|---|---|\n| a\\_b\\|c \\[x\\](y) | 1 MB |\n\n",
	} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got, want := job.Annotation(Error, "100%\r\n::warning::x"), "::error title=nodewheel::100%25%0D%0A::warning::x\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNothingIsReportedOutsideGitHub(t *testing.T) {
	job := detect(map[string]string{"GITLAB_CI": "true"})
	if line := job.Annotation(Warning, "x"); line != "" {
		t.Errorf("got %q", line)
	}
	if err := job.WriteOutputs(map[string]string{"a": "b"}); err != nil {
		t.Error(err)
	}
}
