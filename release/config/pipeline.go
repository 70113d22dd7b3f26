package config

// Tag says which git tags are releases.
type Tag struct {
	Prefix      string `toml:"prefix" doc:"What comes before X.Y.Z in a release's tag."`
	Prereleases bool   `toml:"prereleases" doc:"Also accept -alpha.N, -beta.N and -rc.N."`
	Match       string `toml:"match" doc:"A file whose version every tag must equal."`
}

// Publish is the package index.
type Publish struct {
	RepositoryURL string `toml:"repository-url" doc:"Where to upload."`
	IndexURL      string `toml:"index-url" doc:"Where pip installs from. Default: derived from repository-url."`
	SizeLimitMB   int64  `toml:"size-limit-mb" doc:"The index's limit for one file, in MiB. Default: 100."`
}

// CI is the generated workflow.
type CI struct {
	Nodewheel string `toml:"nodewheel" doc:"Where the workflow installs nodewheel from, as GIT_URL#REF."`
	Native    bool   `toml:"native" doc:"Build each target on a runner of its own platform."`
}

func (c *Config) checkPipeline(m *mistakes) {
	limit := c.Publish.SizeLimitMB
	m.require(limit >= 0 && limit < 1<<20, "publish.size-limit-mb", "must be the index's limit for one file, such as 200")
}
