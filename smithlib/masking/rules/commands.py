"""Passwords and tokens on the command lines of common clients."""

from .names import Kind
from .rule import Rule, after, before
from .syntax import QUOTE
from .values import Evidence

_ARGUMENTS = rb"(?:[^\r\n|;&\\]|\\\r?\n|\\[^n]){0,400}?\s"
_WORD = rb"[^\s-]\S*+ ++"
_USER_AND = QUOTE + rb"?[\w.@\\/+-]{1,256}+%s(?P<value>(?:[^\s\"'\\]|\\[^n\"'])++)"
_LOGIN = rb"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf|argocd) login"

# Each client, and what stands just before its password.
_PASSWORDS = {
    rb"(?:mysql|mariadb)(?:-?(?:dump|admin|import|check|sh))?|7z[az]?|unrar|rar": rb"-p(?=\S)",
    rb"sshpass|(?:unlock|create)-keychain": rb"-p ?",
    rb"mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine|useradd|usermod|" + _LOGIN: rb"-p ",
    rb"redis-cli|valkey-cli": rb"-a ",
    rb"sqlcmd|bcp|osql|isql|ipmitool|mosquitto_[ps]ub|zip|unzip": rb"-P ?",
    rb"xfreerdp": rb"/p:",
    rb"net user|wpa_passphrase": _WORD + rb"(?!/)",
    rb"ldap(?:search|add|modify|delete|passwd|whoami)|add-(?:generic|internet)-password": rb"-w ",
    rb"snmp(?:walk|get|set|bulkwalk)": rb"-[cAX] ",
    rb"ssh-keygen": rb"-[NP] ",
    rb"plink|pscp": rb"-pw ",
    rb"openssl": rb"(?:-k |" + QUOTE + rb"?pass:)",
    rb"signtool": rb"/p ",
    rb"net use": rb"/user:" + _WORD,
    rb"mysqladmin": rb"password ",
    rb"htpasswd": rb"-[a-zA-Z]*?(?:(?:nb|bn)[a-zA-Z]*+ |b[a-zA-Z]*+ " + _WORD + b")" + _WORD,
    rb"rabbitmqctl": rb"(?:add_user|change_password) " + _WORD,
    rb"mc alias": rb"set " + _WORD * 3,
    rb"ConvertTo-SecureString": rb"(?=[\"'])",
    rb"snmp-server": rb"community ",
    rb"secrets? (?:set|create|put)|create-secret|put-secret-value": rb"(?:--body|-b|--value|--secret-string)[ =]",
    rb"create secret": rb"--from-literal=(?!user|name|host)[\w.-]++=",
    rb"curl|etcdctl": rb"(?:-[a-zA-Z]*?[uU] ?|--(?:(?:proxy-)?user|cert)[ =])" + _USER_AND % b":",
    rb"smbclient|rpcclient": rb"-U ?" + _USER_AND % b"%",
    rb"lftp": rb"-u " + _USER_AND % b",",
    rb"sqlplus|expdp|impdp|rman": rb"\w++/(?P<value>[^\s@\"']++)",
}
_TOKENS = {
    rb"(?:vault|cargo|huggingface-cli|wandb) login|cloudflared service install": rb"",
    rb"doctl|nuget push": rb"-[tk] ",
    rb"curl": rb"(?:-u|--user) " + QUOTE + rb"?(?P<value>[\w-]++)(?=:[\s\"']|:?\Z)",
}
_PIPED = rb"""(?:echo|printf)(?: -n| '%%s')? ["']?%s(?P<value>[^\s"']++)["']? ?\|[^|\r\n]*"""


def _client(programs: bytes, lead: bytes, kind: Kind) -> Rule:
    return after(rb"(?:%s) " % programs, rb"(?<![A-Za-z])(?:%s)%s%s" % (programs, _ARGUMENTS, lead), kind)


RULES = [
    *(_client(programs, lead, Kind.PASSWORD) for programs, lead in _PASSWORDS.items()),
    *(_client(programs, lead, Kind.HINT) for programs, lead in _TOKENS.items()),
    after(rb"(?:https?|xh) (?:-a|--auth)[ =]", rb"\w++ \S+?[ =]" + _USER_AND % b":"),
    after(rb" -[uU] [\w.@-]+ -[pP] ", rb" -. \S++ -. ", evidence=Evidence.NEARBY),
    after(rb"(?:-stdin|passwd(?: -f)?|--with-token) <<< ", rb"[^<]++<<< "),
    after(rb"sonar\.login=", rb"sonar\.login=", Kind.TOKEN, Evidence.ASSIGNED),
    before(rb"--password-stdin|--with-token|sudo -k?S|passwd --stdin|--passphrase-fd|kinit ", _PIPED % b""),
    before(rb"chpasswd", _PIPED % rb"[\w.-]++:"),
    before(rb" base64", _PIPED % rb"[\w.-]++:", Evidence.NEARBY),
]
