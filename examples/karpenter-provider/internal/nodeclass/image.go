package nodeclass

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

func (r *resolution) resolveImage(ctx context.Context) (report joinery.Report, _ error) {
	identify := func(i ibmcloud.Image) v1alpha1.Resource { return v1alpha1.Resource{ID: i.ID, Name: i.Name} }
	image, err := r.ibm.Image(ctx, r.Spec.Image)
	if errors.Is(err, ibmcloud.ErrNotFound) {
		// The long list is read only to suggest from.
		var images []ibmcloud.Image
		if images, err = r.ibm.Images(ctx); err == nil {
			images = slices.DeleteFunc(images, func(i ibmcloud.Image) bool { return !i.Launchable() })
			image, _ = lookUp(&report, "spec.image", "image", r.Spec.Image, images, identify)
		}
	}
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
		r.Image, r.class.Status.Image = image, new(identify(image))
		if image.Status == "deprecated" {
			report.AddWarning("nodeclass.image-deprecated", "spec.image", image.Name+" is deprecated", "move to a newer one before it is obsolete")
		}
	}
	return report, nil
}
