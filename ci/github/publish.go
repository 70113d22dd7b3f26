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
	steps := append(w.start(checkout), w.downloadWheels())
	if w.Attest {
		steps = append(steps, step{Name: "Attest the wheels", Env: pairs{"TWINE_PASSWORD": password}, Run: ci.Attest()})
	}
	return job{
		Needs: []string{after}, If: w.releasing(), RunsOn: linuxRunner, Timeout: 60, Environment: upload.Environment,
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
//
// A draft that is published takes the mark "Latest" unless told otherwise. Ours takes it only from an older one of ours.
const attachArchives = `if ! gh release view "$TAG" > /dev/null; then
  gh release create "$TAG" --draft --verify-tag --title "$TAG" --generate-notes --prerelease="$PRERELEASE"
fi
attached=$(gh release view "$TAG" --json assets --jq '.assets[] | select(.state == "uploaded") | .name')
for file in "$RUNNER_TEMP"/archives/*; do
  grep -qxF -- "${file##*/}" <<< "$attached" || gh release upload "$TAG" "$file" --clobber
done
holder=$(gh release list --limit 1000 --json tagName,isLatest --jq '.[] | select(.isLatest) | .tagName')
highest=$(printf '%s\n' "$holder" "$TAG" | sort -V | tail -n 1)
latest=false
case $holder in "" | "$TAG_PREFIX"[0-9]*)
  if [ "$PRERELEASE" = false ] && [ "$highest" = "$TAG" ]; then latest=true; fi
esac
draft=$(gh release view "$TAG" --json isDraft --jq .isDraft)
if [ "$draft" = true ]; then gh release edit "$TAG" --draft=false --latest="$latest"; fi`

func (w writer) githubRelease(after string) job {
	return job{
		Needs: []string{after}, RunsOn: linuxRunner, Timeout: 30, Permissions: pairs{"contents": "write"},
		Steps: slices.Concat(w.start(checkout), []step{
			w.downloadWheels(),
			{Name: "Make the archives", ID: "archive", Run: `nodewheel ci archive "$RUNNER_TEMP/archives"`},
			{Name: "Attach them to the release", Run: attachArchives, Env: pairs{
				"GH_TOKEN": "${{ github.token }}", "GH_REPO": "${{ github.repository }}",
				"TAG": "${{ github.ref_name }}", "TAG_PREFIX": w.TagPrefix,
				"PRERELEASE": "${{ steps.archive.outputs.prerelease }}",
			}},
		}),
	}
}
