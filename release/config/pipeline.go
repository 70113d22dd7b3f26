package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
)

// Tag says which git tags are releases.
type Tag struct {
	Prefix      string `toml:"prefix" doc:"What comes before X.Y.Z in a release's tag."`
	Prereleases bool   `toml:"prereleases" doc:"Also accept -alpha.N, -beta.N and -rc.N."`
	Match       string `toml:"match" doc:"A file whose version every tag must equal."`
	Follow      string `toml:"follow" doc:"npm:TOOL, the dependency whose locked version every release takes."`
}

// Followed is the name of the package in Follow, or "".
func (t Tag) Followed() string { return strings.TrimPrefix(t.Follow, "npm:") }

// Publish is the package index.
type Publish struct {
	RepositoryURL string `toml:"repository-url" doc:"Where to upload."`
	IndexURL      string `toml:"index-url" doc:"Where pip installs from. Default: derived from repository-url."`
	SizeLimitMB   int64  `toml:"size-limit-mb" doc:"The index's limit for one file, in MiB. Default: 100."`

	ProjectLimitGB int64 `toml:"project-limit-gb" doc:"The index's limit for all of one project's files, in GiB. Default: 10 on PyPI, and none elsewhere."`
}

// CI is the generated pipeline.
type CI struct {
	Nodewheel       string            `toml:"nodewheel" doc:"Which nodewheel the pipeline installs: GIT_URL#COMMIT, or a version with nodewheel-sha256."`
	NodewheelSHA256 map[string]string `toml:"nodewheel-sha256" doc:"For each platform, the hash of that version's wheel."`

	Native     bool     `toml:"native" doc:"On GitHub, build each target on a runner of its own platform."`
	BuildSetup string   `toml:"build-setup" doc:"A YAML file that lists steps to run before the build."`
	Secrets    []string `toml:"secrets" doc:"The secrets that the build alone gets, as environment variables."`

	Cache *bool `toml:"cache" doc:"Keep the compressed Node between runs. Default: true."`

	PublishOn    string `toml:"publish-on" jsonschema:"enum=tag,enum=dispatch" doc:"What publishes: a pushed tag, or only a manual run on one. Default: tag."`
	Environment  any    `toml:"environment" jsonschema:"oneof_type=string;object" doc:"The publishing job's environment, or a table with one for each project's name. Default: pypi."`
	Attestations *bool  `toml:"attestations" doc:"Sign PEP 740 attestations when publishing is trusted. Default: true."`

	GitHubRelease bool   `toml:"github-release" doc:"Attach an archive of each executable to the tag's GitHub release."`
	Update        string `toml:"update" jsonschema:"enum=daily,enum=weekly" doc:"How often a GitHub workflow proposes the newest Node, and the wrapped tool's newest version."`

	GitLabRunners map[string]string `toml:"gitlab-runners" doc:"For each target, the tags of the GitLab runner that smoke-tests it, with commas."`
}

// Environments reads ci.environment: one for all projects, or else one for each of some projects.
func (c CI) Environments() (all string, each map[string]string) {
	all, _ = c.Environment.(string)
	table, _ := c.Environment.(map[string]any)
	each = map[string]string{}
	for project, value := range table {
		each[project], _ = value.(string)
	}
	return all, each
}

// These names are written into workflows, so they hold nothing that a service or a shell would read.
var (
	environmentName = regexp.MustCompile(`^\w([\w ./-]*\w)?$`)
	sha256Text      = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func (c *Config) checkPipeline(m *mistakes) {
	limit := c.Publish.SizeLimitMB
	m.require(limit >= 0 && limit < 1<<20, "publish.size-limit-mb",
		"must be the index's limit for one file, such as 200")
	quota := c.Publish.ProjectLimitGB
	m.require(quota >= 0 && quota < 1<<20, "publish.project-limit-gb",
		"must be the index's limit for one project, such as 20")
	namesPackage := strings.HasPrefix(c.Tag.Follow, "npm:") && npm.ValidName(c.Tag.Followed())
	m.require(c.Tag.Follow == "" || namesPackage, "tag.follow",
		`must be "npm:" and a package's name, without a version`)
	c.CI.check(m, c.Exe.NodeMajor())
}

// CheckSecrets refuses names that a pipeline cannot give to a job that does not publish.
func CheckSecrets(key string, names []string) error {
	var found mistakes
	found.requireSecrets(key, names)
	return errors.Join(found...)
}

func (m *mistakes) requireSecrets(key string, names []string) {
	for _, name := range names {
		// The value is not shown, in case it is the secret itself.
		m.require(variableName.MatchString(name), key, `must list the names of secrets, such as "NPM_TOKEN"`)
		m.require(!strings.EqualFold(name, "TWINE_PASSWORD"), key,
			"this job runs other people's code, so it must not get %s; the publishing job has it already", name)
	}
}

func (c CI) check(m *mistakes, nodeMajor int) {
	m.require(slices.Contains([]string{"", "daily", "weekly"}, c.Update), "ci.update", `must be "daily" or "weekly"`)
	m.require(slices.Contains([]string{"", "tag", "dispatch"}, c.PublishOn), "ci.publish-on",
		`must be "tag" or "dispatch"`)
	m.requireSecrets("ci.secrets", c.Secrets)
	for _, name := range slices.Sorted(maps.Keys(c.NodewheelSHA256)) {
		key := "ci.nodewheel-sha256." + name
		_, err := target.ParsePlatform(name)
		m.require(err == nil, key, "%w", err)
		m.require(sha256Text.MatchString(c.NodewheelSHA256[name]), key, "must be the 64 digits that sha256sum prints")
	}
	const environmentForm = "must be a name of letters, digits, spaces and . / _ -"
	all, each := c.Environments()
	m.require(c.Environment == nil || len(each) > 0 || environmentName.MatchString(all), "ci.environment",
		environmentForm+", or a table with such a name for each project")
	for _, project := range slices.Sorted(maps.Keys(each)) {
		m.require(environmentName.MatchString(each[project]), "ci.environment."+project, environmentForm)
	}
	for _, name := range slices.Sorted(maps.Keys(c.GitLabRunners)) {
		key, tags := "ci.gitlab-runners."+name, c.GitLabRunners[name]
		_, err := target.ParseList([]string{name}, nodeMajor)
		m.require(err == nil, key, "%w", err)
		m.require(strings.Trim(tags, ", ") != "", key, "must name a runner's tag")
	}
}
