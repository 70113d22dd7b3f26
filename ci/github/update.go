package github

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"nodewheel/ci"
)

// The update workflow builds and smoke-tests before it opens the pull request. GitHub runs no checks on its own for a
// pull request that a workflow opens. The new commit goes from job to job as a git bundle, so that only the last job,
// which runs none of the tool's code, may push.

// A version is proposed once, even if its pull request was closed. The commit takes only the files that `update`
// writes, since the project's own steps may have put a token into another, such as .npmrc.
const commitUpdate = `branch="$BRANCH_PREFIX${VERSION:+-$VERSION}${NEW_NODE:+-node-$NEW_NODE}"
proposed=$(gh pr list --head "$branch" --state all \
  --json isCrossRepository --jq '.[] | select(.isCrossRepository | not)')
if [ -z "$proposed" ]; then
  written=(nodewheel.toml)
  what=
  if [ -n "$VERSION" ]; then
    written+=(':/*package.json' ':/*package-lock.json')
    what="$TOOL to $VERSION"
  fi
  if [ -n "$NEW_NODE" ]; then
    git add -- nodewheel.lock
    written+=(nodewheel.lock)
    what="${what:+$what and }Node to $NEW_NODE"
    echo "A workflow may not change workflows, so run 'nodewheel ci github' on this branch." >> "$RUNNER_TEMP/update/changes"
  fi
  git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
    commit --quiet --message "Update $what" -- "${written[@]}"
  git bundle create "$RUNNER_TEMP/update/commit" HEAD~..HEAD
  echo "branch=$branch" >> "$GITHUB_OUTPUT"
fi`

// In a smoke test's container, the checkout belongs to another user.
const applyUpdate = `git -c 'safe.directory=*' fetch --quiet "$RUNNER_TEMP/update/commit" HEAD
git -c 'safe.directory=*' checkout --quiet FETCH_HEAD`

const openPullRequest = `gh auth setup-git
git push --force origin "HEAD:refs/heads/$BRANCH"
{
  sed 's/^/    /' "$RUNNER_TEMP/update/changes"
  echo
  echo "The wheels were built and smoke-tested in $RUN"
} | gh pr create --base "$BASE" --head "$BRANCH" --title "$(git log -1 --format=%s)" --body-file -`

func (w writer) update() workflow {
	const folder, found = "${{ runner.temp }}/update", "steps.commit.outputs.branch"
	const token = "${{ github.token }}"
	keep := w.upload("update", folder, forThisRun)
	keep.If = found
	permissions := pairs{"contents": "read", "pull-requests": "read"}
	maps.Copy(permissions, w.secretPermissions())
	const record = ` | tee -a "$RUNNER_TEMP/update/changes"`
	lock := []string{`mkdir "$RUNNER_TEMP/update"`}
	if w.HasTool {
		// A mirror of Node may list no versions, and that must not hold the tool back.
		const goOn = ` || echo "::warning::Node was not updated; the error is above"`
		lock = append(lock, "nodewheel update"+record, "nodewheel update --node"+record+goOn)
	} else {
		lock = append(lock, "nodewheel update --node"+record)
	}
	const hasChanged = "steps.update.outputs.version || steps.update.outputs.node"
	update := job{
		RunsOn: linuxRunner, Timeout: 30, Permissions: permissions, Outputs: pairs{"branch": "${{ " + found + " }}"},
		Steps: slices.Concat(w.start(checkout), w.prepare(), []step{
			{Name: "Lock the newest versions", ID: "update", Env: secrets(w.Secrets), Run: lines(lock...)},
			{Name: "Commit them", ID: "commit", If: hasChanged, Run: commitUpdate, Env: pairs{
				"GH_TOKEN": token, "BRANCH_PREFIX": "update/" + w.Name, "NEW_NODE": "${{ steps.update.outputs.node }}",
				"TOOL": "${{ steps.update.outputs.tool }}", "VERSION": "${{ steps.update.outputs.version }}",
			}},
			keep,
		}),
	}
	w.afterCheckout = []step{w.download("update", folder), {Name: "Check out the update", Run: applyUpdate}}
	propose := job{
		Needs: []string{"update", "smoke"}, RunsOn: linuxRunner, Timeout: 15,
		Permissions: pairs{"contents": "write", "pull-requests": "write"},
		Steps: slices.Concat([]step{checkout}, w.afterCheckout, []step{{
			Name: "Open the pull request", Run: openPullRequest, Env: pairs{
				"GH_TOKEN": token, "BRANCH": "${{ needs.update.outputs.branch }}", "BASE": "${{ github.ref_name }}",
				"RUN": "${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}",
			},
		}}),
	}
	days := map[string]string{"daily": "*", "weekly": "1"}[w.Update]
	on := ci.Map("schedule", []pairs{{"cron": w.cron(days)}}, "workflow_dispatch", pairs{})
	checks := w.checks([]string{"update"}, "needs.update.outputs.branch", "all")
	result := w.workflow("update", on, slices.Concat(ci.Map("update", update), checks, ci.Map("pull-request", propose)))
	result.Concurrency = ci.Map("group", "${{ github.workflow }}")
	return result
}

// cron gives each project a minute of its own, since GitHub delays and drops runs at the start of an hour.
func (w writer) cron(days string) string {
	return fmt.Sprintf("%d 5 * * %s", 10+crc32.ChecksumIEEE([]byte(w.Name))%45, days)
}
