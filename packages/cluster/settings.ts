import { z } from "zod";

export const clusterSettings = {
  natsUrl: z
    .string()
    .optional()
    .describe("NATS servers, separated by commas: `nats://` or `tls://`, with `user:password@` or `token@` if needed."),
  natsCredsFile: z.string().optional().describe("A `.creds` file to sign in to NATS with."),
  natsCaFile: z.string().optional().describe("The certificate authority of NATS, if the system does not trust it."),
  natsCertFile: z.string().optional().describe("A client certificate for NATS."),
  natsKeyFile: z.string().optional().describe("That certificate's key."),
  natsReplicas: z.int().min(1).max(5).default(1).describe("Copies of each new bucket. Use 3 on a cluster of NATS."),
  fleetName: z
    .string()
    .regex(/^[a-z0-9-]{1,32}$/, "Use up to 32 lower-case letters, digits and dashes")
    .default("main")
    .describe("Fleets with different names can share one NATS."),
};

export type ClusterSettings = z.infer<z.ZodObject<typeof clusterSettings>>;
