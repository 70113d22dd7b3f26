package publish

import (
	"fmt"
	"slices"

	"nodewheel/internal/progress"
	"nodewheel/wheel/metadata"
)

// pypiProjectLimit is what PyPI allows all of one project's files together, unless it has been asked for more.
const pypiProjectLimit = 10 << 30

// fewReleases is when to warn. A higher limit can take weeks to be granted.
const fewReleases = 10

// A Quota says how much of its room on the index a project has used, once this release is complete.
type Quota struct {
	Project      string `json:"project"`
	Used         int64  `json:"used"`
	Limit        int64  `json:"limit"`
	ReleasesLeft int64  `json:"releases_left"` // of this one's size
}

func (q Quota) String() string {
	return fmt.Sprintf("with this release %s uses %s of its %d GiB on the index, which leaves room for %s of this size",
		q.Project, progress.Size(q.Used), q.Limit>>30, progress.Count(int(q.ReleasesLeft), "more release"))
}

// checkQuota refuses a release that the index would stop halfway. listing is what it holds of the wheels' project.
func (p *publication) checkQuota(wheels []Wheel, listing []listed) error {
	quota := Quota{Project: wheels[0].Metadata.Name, Limit: p.projectLimit}
	isAssumed := quota.Limit == 0 && isPyPI(p.index.upload)
	if isAssumed {
		quota.Limit = pypiProjectLimit
	}
	lacksSize := func(file listed) bool { return file.Size == nil }
	if quota.Limit == 0 || slices.ContainsFunc(listing, lacksSize) {
		return nil
	}
	var held, release, missing int64
	for _, file := range listing {
		held += *file.Size
	}
	for _, wheel := range wheels {
		release += wheel.Size
		if p.status[wheel.name()] == Missing {
			missing += wheel.Size
		}
	}
	quota.Used = held + missing
	quota.ReleasesLeft = max(quota.Limit-quota.Used, 0) / release
	switch {
	case isAssumed && held > quota.Limit:
		p.warn(fmt.Sprintf("%s holds more than PyPI's usual %d GiB, so its limit was raised, and cannot be checked; "+
			"set publish.project-limit-gb", quota.Project, quota.Limit>>30))
		return nil
	case missing > 0 && quota.Used > quota.Limit:
		return fmt.Errorf("%s holds %s of its %d GiB on the index, which would refuse a part of the next %s, "+
			"so nothing was uploaded. %s", quota.Project, progress.Size(held), quota.Limit>>30, progress.Size(missing),
			moreRoom(wheels))
	case quota.ReleasesLeft < fewReleases:
		p.warn(quota.String() + ". " + moreRoom(wheels))
	}
	p.quotas = append(p.quotas, quota)
	return nil
}

func moreRoom(wheels []Wheel) string {
	remedy := "Ask the index for a higher limit, and set publish.project-limit-gb; or delete old releases, " +
		"since yanking frees nothing"
	name, _ := metadata.ParseFilename(wheels[0].name()) // The audit has read it.
	if name.Platform != metadata.AnyPlatform {
		remedy += `. Thin wheels (layout = "thin" under [runtime]) hold no Node, and are a fraction of the size`
	}
	return remedy
}
