// The smallest MCP client: it calls one tool over HTTP, and prints the first line of the answer.
//   MCP_AUTH_TOKEN=TOKEN node call-tool.mjs URL TOOL [ARGUMENTS_AS_JSON]
const [url, name, json = '{}'] = process.argv.slice(2);
const response = await fetch(url, {
  method: 'POST',
  headers: {
    authorization: `Bearer ${process.env.MCP_AUTH_TOKEN}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  },
  body: JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name, arguments: JSON.parse(json) },
  }),
});
// The answer is JSON, either alone or as the data of an event.
const body = await response.text();
const { result, error } = JSON.parse(/^data: (.+)/m.exec(body)?.[1] ?? body);
console.log(error ? `HTTP ${response.status}: ${error.message}` : result.content[0].text.split('\n')[0]);
