package toolbox

import "path/filepath"

// PipelineLinters returns the folder of check-jsonschema, which ships GitHub's and GitLab's schemas.
func PipelineLinters() (string, error) {
	dir, err := install("pipelines", nil,
		[]string{"python3", "-m", "venv", "."},
		[]string{"bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "check-jsonschema==0.40.0"})
	return filepath.Join(dir, "bin"), err
}

// Actionlint returns the program that checks GitHub's workflows.
func Actionlint() (string, error) {
	return GoTool("actionlint", "github.com/rhysd/actionlint/cmd/actionlint@v1.7.12")
}
