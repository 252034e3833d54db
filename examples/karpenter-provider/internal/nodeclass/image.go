package nodeclass

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/internal/suggest"
)

func (r *resolution) resolveImage(ctx context.Context) (joinery.Report, error) {
	image, report, err := r.findImage(ctx)
	if err != nil {
		return nil, err
	}
	r.class.Status.Image = nil
	switch {
	case report.HasErrors():
	case !image.Launchable():
		report.AddError("nodeclass.image-unusable", "spec.image", fmt.Sprintf("%s is %s", image.Name, image.Status), "choose an available image")
	case !image.CloudInit:
		report.AddError("nodeclass.image-unusable", "spec.image", image.Name+" does not use cloud-init", "choose a Linux image that does")
	default:
		r.Image, r.class.Status.Image = image, new(identifyImage(image))
		r.Instance.Image = image.ID
		if image.Status == "deprecated" {
			report.AddWarning("nodeclass.image-deprecated", "spec.image", image.Name+" is deprecated", "move to a newer one before it is obsolete")
		}
		report = append(report, waive(r.class, r.checkDistribution())...)
	}
	return report, nil
}

func identifyImage(i ibmcloud.Image) v1alpha1.Resource {
	return v1alpha1.Resource{ID: i.ID, Name: i.Name}
}

// findImage reads the long list of images only to select or to suggest from.
func (r *resolution) findImage(ctx context.Context) (image ibmcloud.Image, report joinery.Report, err error) {
	s := r.Spec.ImageSelector
	if s == nil {
		if image, err = r.ibm.Image(ctx, r.Spec.Image); !errors.Is(err, ibmcloud.ErrNotFound) {
			return image, nil, err
		}
	}
	images, err := r.ibm.Images(ctx)
	if err != nil {
		return image, nil, err
	}
	images = slices.DeleteFunc(images, func(i ibmcloud.Image) bool { return !i.Launchable() })
	if s == nil {
		image, _ = lookUp(&report, "spec.image", "image", r.Spec.Image, images, identifyImage)
		return image, report, nil
	}
	image, found := ibmcloud.ImageSelector{OS: s.OS, MajorVersion: s.MajorVersion, MinorVersion: s.MinorVersion, Variant: s.Variant, Architecture: s.Architecture}.Newest(images)
	if !found {
		var names []string
		for _, candidate := range images {
			names = append(names, candidate.Name)
		}
		report.AddError("nodeclass.not-found", "spec.imageSelector", "no stock image that can be launched matches",
			suggest.Fix(strings.Join([]string{"ibm", s.OS, s.MajorVersion, s.MinorVersion, s.Variant, s.Architecture}, "-"), names))
	}
	return image, report, nil
}

// checkDistribution applies only to our own join, which needs systemd and apt or dnf.
func (r *resolution) checkDistribution() (report joinery.Report) {
	family := strings.ToLower(r.Image.OSFamily)
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(family, name) })
	}
	const code, fix = "nodeclass.distribution", "use Ubuntu, Debian or the RHEL family, or bootstrapMode user-data"
	switch {
	case r.Spec.Mode() != v1alpha1.BootstrapCloudInit, is("ubuntu", "debian", "red hat", "rocky", "centos", "alma"):
	case is("windows", "z/os", "vmware", "coreos"):
		report.AddError(code, "spec.image", "the join cannot run on "+r.Image.OSFamily, fix)
	default:
		report.AddWarning(code, "spec.image", fmt.Sprintf("on %q the join works only if the image has a container runtime", r.Image.OSFamily), fix)
	}
	return report
}
