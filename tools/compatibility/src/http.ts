export interface Reply<Body> {
  status: number;
  body: Body;
}

export interface ServerEvent {
  event?: string;
  data: Record<string, unknown>;
}

/** An HTTP client that sends one bearer token. A route is written as `POST /runs`. */
export class Api {
  constructor(
    readonly origin: string,
    readonly token: string,
  ) {}

  request(route: string, body?: object): Promise<Response> {
    const [method, path] = route.split(' ');
    return fetch(`${this.origin}${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
    });
  }

  async reply<Body>(route: string, body?: object): Promise<Reply<Body>> {
    const response = await this.request(route, body);
    const text = await response.text();
    return { status: response.status, body: JSON.parse(text || 'null') as Body };
  }

  /** The body of a request that must succeed. */
  async json<Body>(route: string, body?: object): Promise<Body> {
    const reply = await this.reply<Body>(route, body);
    if (reply.status >= 300) throw new Error(`${route} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  async *events(route: string, body?: object): AsyncGenerator<ServerEvent> {
    const response = await this.request(route, body);
    if (!response.ok) throw new Error(`${route} gave ${response.status}: ${await response.text()}`);
    let rest = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      const frames = (rest + text).split('\n\n');
      rest = frames.pop()!;
      for (const frame of frames) {
        const data = /^data: ?(.*)/m.exec(frame)?.[1];
        const event = /^event: ?(.*)/m.exec(frame)?.[1];
        if (data) yield { event, data: JSON.parse(data) as ServerEvent['data'] };
      }
    }
  }
}
