package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/daemon"
)

func newServeCommand() *cobra.Command {
	var options daemon.Options
	var shard shardFlag
	cmd := &cobra.Command{
		Use:   "serve --config FILE",
		Short: "Audit on a schedule, send alerts, and serve a status page",
		Long: `Serve audits at once and then on the configuration's schedule, and sends alerts.

It answers / (the status page), /report.json, /health, /ready, /metrics,
POST /audit and /accept. SIGHUP reloads the configuration, and SIGTERM ends it.`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.ConfigFile == "" {
				return usageError(cmd, errors.New("serve needs --config"))
			}
			if options.Shard, err = shard.parse(); err != nil {
				return usageError(cmd, err)
			}
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			defer signal.Stop(reload)
			_, onTerminal := terminalWidth(cmd.ErrOrStderr())
			options.Log, options.Reload = daemon.NewLogger(cmd.ErrOrStderr(), onTerminal), reload

			server, err := daemon.New(options)
			if err != nil {
				return err
			}
			return server.Serve(cmd.Context())
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&options.ConfigFile, "config", "", "read the configuration from `FILE`")
	shard.add(cmd)
	addEndpointFlag(cmd, &options.Endpoint)
	return cmd
}
