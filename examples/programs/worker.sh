# Works through imaginary jobs, and warns about every fifth on stderr.
job=0
while :; do
  job=$((job + 1))
  echo "$(date '+%H:%M:%S') $SUPERVISOR_PROCESS_NAME: finished job $job"
  if [ $((job % 5)) -eq 0 ]; then echo "warning: job $job was slow" >&2; fi
  sleep 3
done
