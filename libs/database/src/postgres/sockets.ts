import { Socket } from 'node:net';

/** Every socket to one database. A suspended server never closes its end, which would keep our process alive. */
export class Sockets {
  private readonly open = new Set<Socket>();

  create(): Socket {
    const socket = new Socket();
    this.open.add(socket);
    return socket.once('close', () => this.open.delete(socket));
  }

  destroyAll(): void {
    for (const socket of this.open) socket.destroy();
  }
}
