import http from 'node:http';

export const TOKEN = 'token-of-the-benchmark';

const agent = new http.Agent({ keepAlive: true, timeout: 4_000 });
const headers = {
  authorization: `Bearer ${TOKEN}`,
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

/** The one light client of the floor and of all that is compared with it. A refusal throws. */
export function send(method: string, url: string, json?: object): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = http.request(url, { method, agent, headers }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
      response.on('error', reject).on('end', () => {
        if (Number(response.statusCode) < 300) resolve(text);
        else reject(new Error(`${method} ${url} gave ${response.statusCode}: ${text}`));
      });
    });
    request.on('error', reject).end(json && JSON.stringify(json));
  });
}
