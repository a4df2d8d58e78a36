/** A web server for a daemon to run. It listens after a delay, and `/STATUS` gives that status. */
export const WEB_FILES = {
  'web.cjs': `const [port, delay] = process.argv.slice(2).map(Number);
const server = require('node:http').createServer((request, response) =>
  response.writeHead(parseInt(request.url.slice(1)) || 200).end());
console.log('booting');
setTimeout(() => server.listen(port, '127.0.0.1'), delay * 1000);
`,
};

export const web = (name, port, delay = 0) =>
  `[program:${name}]\ncommand=${process.execPath} web.cjs ${port} ${delay}\nstartsecs=0\nstopsignal=KILL\n`;
