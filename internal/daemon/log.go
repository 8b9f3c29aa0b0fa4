package daemon

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// NewLogger writes lines for a person on a terminal, and otherwise the JSON that Cloud Logging understands.
func NewLogger(w io.Writer, terminal bool) *zap.Logger {
	format := zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "severity", MessageKey: "message",
		EncodeTime: zapcore.RFC3339NanoTimeEncoder, EncodeDuration: zapcore.SecondsDurationEncoder, EncodeLevel: encodeSeverity,
	}
	encoder := zapcore.NewJSONEncoder(format)
	if terminal {
		format.EncodeTime, format.EncodeDuration = zapcore.TimeEncoderOfLayout("15:04:05"), zapcore.StringDurationEncoder
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), zapcore.InfoLevel))
}

func encodeSeverity(level zapcore.Level, out zapcore.PrimitiveArrayEncoder) {
	if level == zapcore.WarnLevel {
		out.AppendString("WARNING")
		return
	}
	zapcore.CapitalLevelEncoder(level, out)
}
