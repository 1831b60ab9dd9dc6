#!/usr/bin/perl
# A provider on Net::SMPP. It prints each message, and sends a receipt if asked for one.
use strict;
use warnings;
use Net::SMPP;

my ($port, $system_id, $password) = @ARGV;
$| = 1;

sub submit {
    my ($link, $pdu) = @_;
    my $id = "perl-$pdu->{seq}";
    print "submit_sm $pdu->{source_addr} $pdu->{destination_addr} $pdu->{short_message}\n";
    $link->submit_sm_resp(seq => $pdu->{seq}, message_id => $id);
    return unless $pdu->{registered_delivery} & 1;
    $link->deliver_sm(
        async            => 1,
        esm_class        => 4,
        source_addr      => $pdu->{destination_addr},
        destination_addr => $pdu->{source_addr},
        short_message    => "id:$id sub:001 dlvrd:001 submit date:2501010000 "
          . "done date:2501010001 stat:DELIVRD err:000 text:");
}

sub serve {
    my ($link) = @_;
    while (my $pdu = $link->read_pdu) {
        my $command = $pdu->explain_cmd;
        if ($command eq 'bind_transceiver') {
            my $known = $pdu->{system_id} eq $system_id && $pdu->{password} eq $password;
            $link->bind_transceiver_resp(
                seq => $pdu->{seq}, system_id => 'perl', status => $known ? 0 : 0x0e);
        } elsif ($command eq 'submit_sm') {
            submit($link, $pdu);
        } elsif ($command eq 'enquire_link') {
            $link->enquire_link_resp(seq => $pdu->{seq});
        } elsif ($command eq 'unbind') {
            print "unbind\n";
            $link->unbind_resp(seq => $pdu->{seq});
        }
    }
}

my $listener = Net::SMPP->new_listen('127.0.0.1', port => $port) or die "cannot listen: $!";
print "listening\n";
while (1) {
    my $link = $listener->accept or next;
    serve($link);
}
