// One reconciliation of a Flux Kustomization with `prune: true`, by Flux's own libraries. The options
// are those that fluxcd/kustomize-controller 186fb3b gives them, in kustomization_controller.go.
//
//	flux-apply -path FOLDER -inventory FILE < kustomization.json
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	controller = "kustomize-controller"
	group      = "kustomize.toolkit.fluxcd.io"
)

type object = *unstructured.Unstructured

func main() {
	folder := flag.String("path", "", "the folder with the manifests")
	inventory := flag.String("inventory", "", "the file in which to keep what was applied")
	strict := flag.Bool("strict", true, "the feature gate StrictPostBuildSubstitutions")
	flag.Parse()
	ctx := context.Background()
	kustomization := must(utils.ReadObject(os.Stdin))
	name, namespace := kustomization.GetName(), kustomization.GetNamespace()

	manager := connect()
	objects := build(ctx, manager.Client(), kustomization, *folder, *strict)
	manager.SetOwnerLabels(objects, name, namespace)
	check(normalize.UnstructuredList(objects))
	fmt.Println(must(manager.ApplyAllStaged(ctx, objects, applyOptions())))

	stale := slices.DeleteFunc(readInventory(*inventory), func(former object) bool {
		return slices.ContainsFunc(objects, func(each object) bool {
			return utils.FmtUnstructured(each) == utils.FmtUnstructured(former)
		})
	})
	fmt.Println(must(manager.DeleteAll(ctx, stale, ssa.DeleteOptions{
		PropagationPolicy: meta.DeletePropagationBackground,
		Inclusions:        manager.GetOwnerLabels(name, namespace),
		Exclusions: map[string]string{
			group + "/prune":     "disabled",
			group + "/reconcile": "disabled",
			group + "/ssa":       "Ignore",
		},
	})))
	check(os.WriteFile(*inventory, must(json.Marshal(objects)), 0o600))
}

func connect() *ssa.ResourceManager {
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	// The client's own rate limit would only slow the tests.
	config.QPS = -1
	cluster := must(client.New(config, client.Options{}))
	poller := polling.NewStatusPoller(cluster, cluster.RESTMapper(), polling.Options{})
	return ssa.NewResourceManager(cluster, poller, ssa.Owner{Field: controller, Group: group})
}

func applyOptions() ssa.ApplyOptions {
	options := ssa.DefaultApplyOptions()
	options.ExclusionSelector = map[string]string{group + "/reconcile": "disabled", group + "/ssa": "Ignore"}
	options.IfNotPresentSelector = map[string]string{group + "/ssa": "IfNotPresent"}
	options.ForceSelector = map[string]string{group + "/force": "enabled"}
	options.Cleanup.Exclusions = map[string]string{group + "/ssa": "Merge"}
	options.Cleanup.Labels = []string{"fluxcd.io/sync-gc-mark"}
	options.Cleanup.Annotations = []string{
		"kubectl.kubernetes.io/last-applied-configuration", group + "/checksum", "fluxcd.io/sync-checksum",
	}
	options.Cleanup.FieldManagers = []ssa.FieldManager{{Name: "kubectl", OperationType: meta.ManagedFieldsOperationApply}}
	for _, name := range []string{"kubectl", "before-first-apply", controller} {
		updater := ssa.FieldManager{Name: name, OperationType: meta.ManagedFieldsOperationUpdate}
		options.Cleanup.FieldManagers = append(options.Cleanup.FieldManagers, updater)
	}
	return options
}

// What the last run applied. The controller keeps that list in the Kustomization's status.
func readInventory(path string) (objects []object) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		check(json.Unmarshal(must(text, err), &objects))
	}
	return objects
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
