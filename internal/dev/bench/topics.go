//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftaudit/driftaudit/internal/dev/tofutest"
	"github.com/driftaudit/driftaudit/internal/fakegcp"
)

func (e estate) generateTopics(cases, dir string) (*fakegcp.Cloud, error) {
	topic, err := readOriginal(filepath.Join(cases, "platform-clean"), "google_pubsub_topic", "orders")
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return nil, err
	}
	var answers []string
	for i := range e.resources {
		topic.resource.Instances = append(topic.resource.Instances, topic.instance(i, e.projects))
		answers = append(answers, topic.clone(topic.answers, i, e.projects))
	}
	code := tofutest.Versions + fmt.Sprintf(`
resource "google_pubsub_topic" "orders" {
  count   = %d
  project = "acme-p${count.index %% %d}"
  name    = "orders-${count.index}"

  message_retention_duration = "86400s"
}
`, e.resources, e.projects)
	if err := errors.Join(e.writeState(dir, 0, []stateResource{topic.resource}), os.WriteFile(filepath.Join(dir, "main.tf"), []byte(code), 0o644)); err != nil {
		return nil, err
	}
	return fakegcp.New([]byte("{" + strings.Join(answers, ",") + "}"))
}
