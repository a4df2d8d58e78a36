# Crashes at start unless SMTP_HOST is set. To repair it, add `environment=SMTP_HOST="localhost"` to mailer.conf.
echo "mailer: reading settings"
if [ -z "$SMTP_HOST" ]; then
  echo "fatal: SMTP_HOST is not set (this example crashes on purpose)" >&2
  exit 3
fi
while :; do
  echo "$(date '+%H:%M:%S') mailer: nothing to send through $SMTP_HOST"
  sleep 5
done
