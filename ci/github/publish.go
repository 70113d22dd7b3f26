package github

import (
	"slices"

	"nodewheel/ci"
)

// publishJobs upload the projects, one environment after another, and then make the GitHub release.
func (w writer) publishJobs() (jobs ci.Ordered) {
	previous := "smoke"
	for i, upload := range w.Uploads {
		jobs = append(jobs, ci.Entry{Key: w.UploadName(i), Value: w.publish(upload, previous)})
		previous = w.UploadName(i)
	}
	if w.GitHubRelease {
		jobs = append(jobs, ci.Entry{Key: "github-release", Value: w.githubRelease(previous)})
	}
	return jobs
}

func (w writer) publish(upload ci.Upload, after string) job {
	const password = "${{ secrets.TWINE_PASSWORD }}"
	steps := append(w.start(checkout), download("wheels", w.wheels()))
	if w.Attest {
		steps = append(steps, step{Name: "Sign the wheels", Env: pairs{"TWINE_PASSWORD": password}, Run: ci.Sign()})
	}
	return job{
		Needs: []string{after}, If: releasing, RunsOn: linuxRunner, Timeout: 60, Environment: upload.Environment,
		Concurrency: "${{ github.workflow }} ${{ github.ref }}",
		Permissions: pairs{"contents": "read", "id-token": "write"},
		Steps: append(steps, step{Name: "Publish", Run: w.Publish(upload), Env: pairs{
			"TWINE_REPOSITORY_URL": "${{ vars.TWINE_REPOSITORY_URL }}",
			"TWINE_USERNAME":       "${{ vars.TWINE_USERNAME }}",
			"TWINE_PASSWORD":       password,
		}}),
	}
}

// attachArchives can be run again after any failure. The release stays a draft until it has every file, because
// GitHub's immutable releases take none later. An upload that broke off leaves an asset in another state.
const attachArchives = `if ! gh release view "$TAG" > /dev/null; then
  gh release create "$TAG" --draft --verify-tag --title "$TAG" --generate-notes --prerelease="$PRERELEASE"
fi
attached=$(gh release view "$TAG" --json assets --jq '.assets[] | select(.state == "uploaded") | .name')
for file in "$RUNNER_TEMP"/archives/*; do
  grep -qxF -- "${file##*/}" <<< "$attached" || gh release upload "$TAG" "$file" --clobber
done
gh release edit "$TAG" --draft=false`

func (w writer) githubRelease(after string) job {
	return job{
		Needs: []string{after}, RunsOn: linuxRunner, Timeout: 30, Permissions: pairs{"contents": "write"},
		Steps: slices.Concat(w.start(checkout), []step{
			download("wheels", w.wheels()),
			{Name: "Make the archives", ID: "archive", Run: `nodewheel ci archive "$RUNNER_TEMP/archives"`},
			{Name: "Attach them to the release", Run: attachArchives, Env: pairs{
				"GH_TOKEN": "${{ github.token }}", "GH_REPO": "${{ github.repository }}",
				"TAG": "${{ github.ref_name }}", "PRERELEASE": "${{ steps.archive.outputs.prerelease }}",
			}},
		}),
	}
}
