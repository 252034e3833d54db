package bootstrap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

const (
	defaultMaxBytes = 64_000
	// maxInputBytes is well above any cloud's limit, because decoding a part or running a template can shrink it.
	maxInputBytes = 1 << 20

	shrinkFix = "move large files into the image, or download them"
)

// Render returns the node's user data, or "" if the report has an error: MIME multi-part cloud-init for Linux,
// and one PowerShell script for cloudbase-init on Windows.
// Equal configs give equal bytes. The result holds the join token, so keep it out of logs.
func Render(c Config) (string, joinery.Report) {
	c.OS, c.Mode = cmp.Or(c.OS, joinery.Linux), cmp.Or(c.Mode, ModeMerge)
	userData, sizes, report := render(c)
	if limit := cmp.Or(c.MaxBytes, defaultMaxBytes); len(userData) > limit {
		report.AddError("bootstrap.too-large", "userData", fmt.Sprintf("the user data is %d bytes and the limit is %d%s", len(userData), limit, sizes), shrinkFix)
	}
	if report.HasErrors() {
		return "", report
	}
	return userData, report
}

func render(c Config) (userData, sizes string, report joinery.Report) {
	if size, limit := len(c.UserData)+len(c.PostJoinScript), max(maxInputBytes, c.MaxBytes); size > limit {
		report.AddError("bootstrap.too-large", "userData", fmt.Sprintf("your own text is %d bytes, and over %d it is not read", size, limit), shrinkFix)
		return "", "", report
	}
	if c.Mode != ModeMerge && strings.TrimSpace(c.UserData) == "" {
		report.AddError("bootstrap.user-data", "userData", fmt.Sprintf("is empty, and in mode %q nothing else makes the node join", c.Mode), "supply it, or use the default mode")
	}
	if c.Mode == ModeVerbatim {
		return c.UserData, "", report
	}
	report = append(report, c.check()...)
	labels, findings := kubeletLabels(c.Labels)
	report = append(report, findings...)

	if c.Mode == ModeTemplate {
		if report.HasErrors() {
			return "", "", report
		}
		userData, findings = renderTemplate(c, labels)
		return userData, "", append(report, findings...)
	}
	if c.OS == joinery.Windows {
		if report = append(report, c.checkWindows()...); report.HasErrors() {
			return "", "", report
		}
		userData, findings = renderWindows(c, labels)
		return userData, "", append(report, findings...)
	}
	theirs, findings := userParts(c.UserData)
	if report = append(report, findings...); report.HasErrors() {
		return "", "", slices.Concat(report, checkMerge(theirs, cloudConfig{}))
	}
	parts, findings := mergedParts(c, labels, theirs)
	return archive(parts), describeSizes(c, parts), append(report, findings...)
}

func describeSizes(c Config, parts []part) string {
	var sizes []string
	for _, p := range parts {
		sizes = append(sizes, fmt.Sprintf("%s %d", p.name, len(p.encode())))
	}
	return fmt.Sprintf(" (%s; %s holds the CA bundle %d, extra CAs %d and the post-join script %d)",
		strings.Join(sizes, ", "), joinPartName, len(c.Cluster.CABundle), len(c.ExtraCAs), len(c.PostJoinScript))
}
