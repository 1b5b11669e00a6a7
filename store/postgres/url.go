package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// connectTimeout applies if the URL has no connect_timeout, so that a silent host is an error.
const connectTimeout = 10 * time.Second

var errUnparsable = errors.New("cannot parse the connection string, which is not shown as it may hold a password: " +
	"in a URL, percent-encode the password and any other @; in keyword=value form, put the password in single quotes")

var (
	// plainUser matches a URL in which the user and password have a clear end.
	plainUser   = regexp.MustCompile(`^postgres(ql)?://([^/?#@]*@)?[^@]*$`)
	settingName = regexp.MustCompile(`^[\w.]+$`)
	// checkedSetting matches the settings whose values the driver checks.
	checkedSetting = regexp.MustCompile(`\b(port|ssl(mode|cert|key|rootcert)|connect_timeout|target_session_attrs|` +
		`default_query_exec_mode|pool_(max|min)_conns|pool_max_conn_(lifetime|idle_time))\b`)
)

// parse reads a connection string. A password that was not escaped spills into
// the host, the database or a setting, all of which errors name, so any string
// in which that may have happened is refused.
func parse(url string) (*pgxpool.Config, error) {
	isURL := strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
	if isURL && !plainUser.MatchString(url) {
		return nil, errUnparsable
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, explain(err)
	}
	for name := range config.ConnConfig.RuntimeParams {
		if !settingName.MatchString(name) {
			return nil, errUnparsable
		}
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// explain says what is wrong in words of our own, as the driver's quote its input.
func explain(err error) error {
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return file // a certificate, a key or a service file
	}
	text := err.Error()
	cause := text[strings.LastIndex(text, "`")+1:]
	if name := checkedSetting.FindString(cause); name != "" {
		return fmt.Errorf("the connection string has an invalid %s", name)
	}
	return errUnparsable
}
