# Writes an access log like a web server's. It opens no port.
echo "web: started"
while :; do
  for page in / /orders /health; do
    echo "$(date '+%H:%M:%S') GET $page 200"
    sleep 2
  done
done
