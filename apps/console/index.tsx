import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/pages.css";
import "./styles/sandbox.css";
import { takeTokenFromLink, token } from "./api.ts";
import { SignIn } from "./pages/sign-in.tsx";
import { Shell } from "./shell.tsx";
import { useStore } from "./store.ts";

function Console() {
  return useStore(token) ? <Shell /> : <SignIn />;
}

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
render(<Console />, document.body);
