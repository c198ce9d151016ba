package main

import (
	"bytes"
	"context"

	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The objects in a folder, after Kustomize and the variable substitution. It writes to that folder.
func build(ctx context.Context, cluster client.Client, kustomization object, folder string, strict bool) []object {
	must(kustomize.NewGenerator(folder, *kustomization).WriteFile(folder))
	built := must(kustomize.SecureBuild(folder, folder, false))
	if _, found, _ := unstructured.NestedMap(kustomization.Object, "spec", "postBuild"); found {
		for _, resource := range built.Resources() {
			must(kustomize.SubstituteVariables(ctx, cluster, *kustomization, resource, kustomize.SubstituteWithStrict(strict)))
		}
	}
	return must(utils.ReadObjects(bytes.NewReader(must(built.AsYaml()))))
}
