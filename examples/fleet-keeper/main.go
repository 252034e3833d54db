// Command fleet-keeper keeps a number of machines, such as CI runners, alive in an IBM Cloud VPC: the cheapest that are
// big enough, spread over the zones. It shows a controller made of instancetype, placement and ibmcloud, with no Kubernetes.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/placement"
)

// keeper holds nothing that it needs after a restart: the instances' names say which are the fleet's.
type keeper struct {
	cloud        *ibmcloud.Client
	fleet        ibmcloud.Owner
	size         int
	template     ibmcloud.InstanceSpec
	requirements instancetype.Requirements
	catalog      instancetype.Source
	shortages    instancetype.Shortages
}

// reconcile deletes the fleet's dead and surplus machines, and launches those that are missing.
func (k *keeper) reconcile(ctx context.Context) error {
	readAt, placer := time.Now(), placement.New(placement.Options{})
	subnets, subnetsErr := k.cloud.Subnets(ctx, k.template.VPC)
	instances, instancesErr := k.cloud.Instances(ctx, k.template.VPC)
	if err := errors.Join(subnetsErr, instancesErr); err != nil {
		return err
	}
	placer.SetSubnets(subnets, readAt)
	slices.SortStableFunc(instances, func(a, b ibmcloud.Instance) int { return a.CreatedAt.Compare(b.CreatedAt) })

	var alive int
	var errs []error
	for _, in := range instances {
		if !k.fleet.Named(in.Name) || in.Status == ibmcloud.StatusDeleting {
			continue
		}
		if in.LaunchFailure() == ibmcloud.ReasonNoCapacity {
			k.shortages.Mark(instancetype.Offering{Type: in.Profile, Zone: in.Zone, CapacityType: instancetype.OnDemand})
		}
		if dead := cmp.Or(in.LaunchFailure(), in.Interruption()); dead != "" || alive == k.size {
			log.Printf("deleting %s: %s", in.Name, cmp.Or(dead, "surplus"))
			errs = append(errs, k.cloud.DeleteInstance(ctx, in.ID))
			continue
		}
		placer.Add(placement.Node{ID: in.Name, Zone: in.Zone})
		alive++
	}
	for ; alive < k.size; alive++ {
		if err := k.launch(ctx, placer); err != nil {
			return errors.Join(append(errs, err)...)
		}
	}
	return errors.Join(errs...)
}

// launch creates the cheapest machine that is not sold out, in the emptiest zone that has it.
func (k *keeper) launch(ctx context.Context, placer *placement.Placer) error {
	spec, catalog := k.template, k.catalog.Get(ctx, k.cloud).Catalog
	spec.Name = k.fleet.InstanceName(string(k.fleet), rand.Text())
	for _, t := range catalog.Select(k.requirements) {
		zones := slices.DeleteFunc(placer.OpenZones(placement.Request{}), func(zone string) bool {
			return !t.OfferedIn(zone) || k.shortages.Has(instancetype.Offering{Type: t.Name, Zone: zone, CapacityType: instancetype.OnDemand})
		})
		if len(zones) == 0 {
			continue
		}
		slot, err := placer.Reserve(placement.Request{ID: spec.Name, Zones: zones})
		if err != nil {
			return err
		}
		defer slot.Release()
		spec.Profile, spec.Zone, spec.Subnet = t.Name, slot.Zone, slot.Subnet.ID
		if _, err := k.cloud.CreateInstance(ctx, spec); err != nil {
			return err // If the machine exists all the same, the next pass counts it.
		}
		slot.Commit()
		log.Printf("launched %s: %s in %s at $%s an hour", spec.Name, t.Name, slot.Zone, t.HourlyPrice)
		return nil
	}
	return cmp.Or(catalog.Check(k.requirements).Err(), fmt.Errorf("no zone of VPC %s has both a free address and a machine that fits", spec.VPC))
}

func newKeeper(args []string, cloud ibmcloud.Options) (k *keeper, err error) {
	k = &keeper{requirements: instancetype.Requirements{Architecture: "amd64"}}
	flags := flag.NewFlagSet("fleet-keeper", flag.ExitOnError)
	flags.StringVar((*string)(&k.fleet), "fleet", "", "the fleet's name, unique in the VPC (required)")
	flags.StringVar(&cloud.Region, "region", "", "such as eu-de (required)")
	flags.StringVar(&k.template.VPC, "vpc", "", "the VPC's ID (required)")
	flags.StringVar(&k.template.Image, "image", "", "an amd64 image's ID (required)")
	flags.IntVar(&k.size, "size", -1, "machines to keep; 0 deletes the fleet (required)")
	flags.IntVar(&k.requirements.MinCPU, "min-cpu", 2, "least vCPUs of a machine")
	flags.IntVar(&k.requirements.MinMemoryGiB, "min-memory", 4, "least GiB of a machine")
	flags.Func("user-data", "a cloud-init `file` for every machine", func(path string) error {
		text, err := os.ReadFile(path)
		k.template.UserData = string(text)
		return err
	})
	if flags.Parse(args) != nil || flags.NArg() > 0 || k.size < 0 || slices.Contains([]string{string(k.fleet), k.template.VPC, k.template.Image}, "") {
		return nil, errors.New("give -fleet, -region, -vpc, -image and -size, with the key in IBMCLOUD_API_KEY; see -help")
	}
	k.catalog.Region = cloud.Region
	k.cloud, err = ibmcloud.New(cloud)
	return k, err
}

func main() {
	k, err := newKeeper(os.Args[1:], ibmcloud.Options{APIKey: os.Getenv("IBMCLOUD_API_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	for ; ; time.Sleep(30 * time.Second) {
		if err := k.reconcile(context.Background()); err != nil {
			log.Print(err)
		}
	}
}
